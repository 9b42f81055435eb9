"""From word pictures to text."""
