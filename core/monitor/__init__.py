"""What the monitor makes of its readings. Nothing here touches the computer."""
