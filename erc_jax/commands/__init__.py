"""The commands of `erc`. Each imports what it needs when it runs, so that `erc --help` stays quick."""
