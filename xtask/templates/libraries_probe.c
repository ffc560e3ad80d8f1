/* This links only where the compiler's libgcc and C library suit the architecture and the ABI. */
int atoi(const char *text);

long long probe(long long dividend, const char *divisor)
{
    return dividend / atoi(divisor);
}
