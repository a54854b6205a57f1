"""Pure Flax modules: encoder, context and head. Nothing here reads or writes files."""
