function _cudamend -a _cm_id _cm_action _cm_name _cm_value _cm_anchor
  set -gx CUDAMEND_REPLAYED (string join : -- (string match -v "" -- $CUDAMEND_REPLAYED) $_cm_id)
  set -l _cm_old
  test -n "$$_cm_name" && set _cm_old (string split -- : "$$_cm_name")
  set -l _cm_new
  for _cm_entry in $_cm_old
    test "x$_cm_entry" = "x$_cm_value" || set -a _cm_new $_cm_entry
  end
  set -l _cm_seen (contains -i -- $_cm_value $_cm_old)
  set -l _cm_place
  switch $_cm_action
    case set
      set -gx $_cm_name $_cm_value
      return
    case unset
      set _cm_new
    case first
      set _cm_place 1
    case last
      test -z "$_cm_seen" && set _cm_place (math (count $_cm_new) + 1)
    case once
      set _cm_place $_cm_seen
    case before
      test -n "$_cm_seen" && set _cm_place (contains -i -- $_cm_anchor $_cm_new)
  end
  if test -n "$_cm_place"
    set -l _cm_head
    test $_cm_place -gt 1 && set _cm_head $_cm_new[1..(math $_cm_place - 1)]
    set _cm_new $_cm_head $_cm_value $_cm_new[$_cm_place..]
  else if not contains -- $_cm_action remove unset
    return 0
  end
  set -l _cm_text (string join -- : $_cm_new)
  if test -n "$_cm_text"
    set -gx $_cm_name $_cm_text
  else
    set -e -g $_cm_name
  end
  return 0
end
