"""From word pictures to text, from text to meaning, from meaning to the limit in force."""
