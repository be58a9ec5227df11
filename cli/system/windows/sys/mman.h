/* What the command takes from this header is in system/missing.h. */
