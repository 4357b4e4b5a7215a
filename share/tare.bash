# shellcheck shell=bash
# Completes from tare's own help, and leaves file names to the shell.
_tare() {
  local word=$2 previous=$3 commands help choices=
  commands=$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
    help=$("$1" "${COMP_WORDS[1]}" --help)
  else
    help=$("$1" --help)
  fi
  if [[ $word == -* ]]; then
    choices=$(grep -oE '^  (-.,)?--[a-z-]+' <<<"$help" | grep -oE -- '--.*')
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    # The help lists an option's values as a|b, or after a colon at the end of its text.
    choices=$(sed -nE "/^  $previous /{
      s/^  $previous ([a-z]+(\|[a-z]+)+).*/\1/p
      /NAME\[,/{/: /!N; s/.*: //p}
    }" <<<"$help" | tr '|,' '  ')
  elif ((COMP_CWORD == 1)); then
    choices="$commands $(compgen -f -- "$word" | grep -E '^[[:alnum:]./_+-]+$')"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -o filenames -F _tare tare
