"""The C++ core. It is private: use kosumi.engine and kosumi.data."""
