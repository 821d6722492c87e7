#pragma once

// cpp-httplib, set up alike for the client and the server. It is slow to compile: only one file of
// each includes it.

// With "Expect: 100-continue", each request would wait a second for a server that ignores it.
#define CPPHTTPLIB_EXPECT_100_THRESHOLD 0
#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 512
// How often each idle connection wakes up to see whether the server has stopped.
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 200000
#include <httplib.h>
