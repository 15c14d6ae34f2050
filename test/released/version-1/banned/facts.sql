INSERT INTO facts VALUES ('ban:gemini-acp/default', '"69f8e3f26270cce3"', 1798589007612);
