import type { HostKeys } from "../core/account.ts";
import type { CommandFor } from "../core/fix.ts";
import type { Catalogue } from "../core/prices.ts";
import type { Redactor } from "../core/redactor.ts";
import type { Settings, SettingsStore } from "../core/settings.ts";
import type { Environment } from "./environment.ts";
import type { Children } from "./processes/children.ts";
import type { Converters } from "./processes/converters.ts";
import type { Store } from "./store/store.ts";
import type { Trace } from "./trace.ts";

/** All that the package uses of the computer that it runs on. */
export interface Runtime extends Environment {
  settings: SettingsStore;
  store: Store;
  children: Children;
  converters: Converters;
  trace: Trace;
  /** The host keeps these up to date. */
  hostKeys: HostKeys;
  /** The tool mode that the user has set for this session alone, in a host that has sessions. */
  sessionToolMode?(): Settings["toolMode"] | undefined;
  /** Masks the credentials that are held now. All text from Google or from a program goes through one. */
  redactor(): Redactor;
  /** Today's list price of a model, if it is known. */
  priceOf: Catalogue;
  /** Spells a fix for this host's user. */
  commandFor: CommandFor;
  /** Ends the converter processes and closes the store. */
  close(): void;
}
