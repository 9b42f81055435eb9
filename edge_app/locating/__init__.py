"""Where words and signs are: from the camera, and on the earth."""
