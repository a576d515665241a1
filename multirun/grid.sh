# Sourced by a study's run.sh, which sets $here, the array $protocol and the array $extra.
set -f # lists in brackets are no file patterns

# grid MODEL KEY=VALUE...: search the lists on validation, and hold the rest. The winner goes to
# $here/tuned, where `--config-dir $here` finds it.
grid() {
  local model=$1 key keys=()
  shift
  for key in "$@"; do
    if [[ $key == *=\[* ]]; then keys+=("model.space.$key"); else keys+=("model.$key"); fi
  done
  recbench "${protocol[@]}" model="$model" "${keys[@]}" search=grid tuned=false \
    hydra.sweep.dir="$here/searches/$model" ${extra[@]+"${extra[@]}"}
  python -m recbench.tuned "$here/searches/$model" --out "$here" --force --note "$*"
}
