"""Times rowhaul beside its peers on throwaway servers. Run it with `./dev bench`."""
