"""`doctor`, and the steps of the installer."""
