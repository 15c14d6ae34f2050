/** Google's terms ask that a grounded answer be shown with links to the searches behind it. */
export const searchLink = (query: string): string =>
  `https://www.google.com/search?${new URLSearchParams({ q: query })}`;
