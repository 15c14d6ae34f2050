// Google's terms ask that a grounded answer be shown with links to the searches behind it.

export const SEARCH_PAGE = "https://www.google.com/search?";

export const searchLink = (query: string): string => SEARCH_PAGE + new URLSearchParams({ q: query });
