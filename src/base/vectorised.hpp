#pragma once

/// Compiles a function's loops for each width of vector instructions, and chooses when it starts.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__clang__)
#define ROWHAUL_VECTORISED \
    [[gnu::target_clones("arch=x86-64-v4", "avx2", "default"), gnu::optimize("O3")]]
#else
#define ROWHAUL_VECTORISED
#endif
