# Sourced with $root and $extra set. Makes .venv, keeps that extra up to date, and puts it on PATH.
[ -d "$root/.venv" ] || "python$(cat "$root/.python-version")" -m venv "$root/.venv"
PATH="$root/.venv/bin:$PATH"
if ! cmp -s "$root/pyproject.toml" "$root/.venv/$extra.toml"; then
  echo "Installing Parakh into $root/.venv" >&2
  pip install --quiet --editable "${root}[$extra]" >&2
  cp "$root/pyproject.toml" "$root/.venv/$extra.toml"
fi
