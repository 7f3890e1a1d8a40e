/* Holds one of our declarations against a vendor's, while compiling. Our handles are plain
 * pointers, so the types cannot be compared outright. But GCC lets a function's type be cast only
 * to one with as many parameters, where each pair is two pointers or two integers of one width. */
#ifndef TESTS_CHECK_SAME_CALL_H
#define TESTS_CHECK_SAME_CALL_H

#ifndef __clang__
#pragma GCC diagnostic error "-Wcast-function-type"
#endif
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are declarators. */
#define SAME_CALL(symbol, Result, parameters) (void)(Result(*) parameters)(__typeof__(&symbol))0;

#endif
