"""Many drives at a desk: finding them, sharing them out, and listing and comparing their signs."""
