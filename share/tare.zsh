#compdef tare
# Completes from tare's own help.
local -a names flags
names=(${(f)"$($words[1] --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\)  */\1:/p')"})
if [[ $PREFIX == -* ]]; then
  flags=(${(f)"$($words[1] ${(M)${names%%:*}:#$words[2]} --help | sed -nE 's/^  (-.,)?(--[a-z-]+).*/\2/p')"})
  _describe option flags
else
  ((CURRENT == 2)) && _describe command names
  _files
fi
