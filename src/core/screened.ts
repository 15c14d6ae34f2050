declare const passed: unique symbol;

/** What has passed the screen (workspace/screen). Nothing else can be sent for a tool, or stored as its result. */
export type Screened<T> = T & { readonly [passed]: true };
