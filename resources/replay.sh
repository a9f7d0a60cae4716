_cudamend() {  # id, action, name, value, anchor
  export CUDAMEND_REPLAYED="${CUDAMEND_REPLAYED:+$CUDAMEND_REPLAYED:}$1"
  case $2 in
    set) export "$3=$4"; return ;;
    unset) unset "$3"; return ;;
  esac
  eval "_cm_rest=\${$3-}"
  _cm_rest=${_cm_rest:+$_cm_rest:} _cm_kept= _cm_place=$2 _cm_seen= _cm_anchor=
  case :$_cm_rest in *:"$4":*) _cm_seen=1 ;; esac
  case :$_cm_rest in *:"$5":*) [ "$4" = "$5" ] || _cm_anchor=1 ;; esac
  case $2:$_cm_seen:$_cm_anchor in
    first:*) _cm_kept=:$4 ;;
    last::*) _cm_rest=$_cm_rest$4: _cm_place=keep ;;
    last:*|before::*|before:1:) _cm_place=keep ;;
  esac
  while [ -n "$_cm_rest" ]; do
    _cm_entry=${_cm_rest%%:*} _cm_rest=${_cm_rest#*:}
    if [ "$_cm_place:$_cm_entry" = "before:$5" ] || [ "$_cm_place:$_cm_entry" = "once:$4" ]; then
      _cm_kept=$_cm_kept:$4 _cm_place=placed
    fi
    if [ "$_cm_entry" != "$4" ] || [ "$_cm_place" = keep ]; then _cm_kept=$_cm_kept:$_cm_entry; fi
  done
  if [ -n "${_cm_kept#:}" ]; then export "$3=${_cm_kept#:}"; else unset "$3"; fi
  unset _cm_rest _cm_kept _cm_place _cm_seen _cm_anchor _cm_entry
}
