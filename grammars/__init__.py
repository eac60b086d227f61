"""The grammar of the rule language, shipped as `rulegen.grammars`."""
