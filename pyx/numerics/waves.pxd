# The sine and cosine of an angle from -pi/4 to pi/4, for normal draws. They are minimax fits, without branches or FMA.


cdef inline void waves64(double x, double* sine, double* cosine) noexcept nogil:
    cdef double z = x * x
    cdef double odd = -2.505075243854744e-08 + 1.5896498983734898e-10 * z
    cdef double even = 2.0875714024654553e-09 - 1.1359205227616792e-11 * z
    odd = (-0.0001984126982966984 + 2.755731365087112e-06 * z) + z * z * odd
    sine[0] = x + x * z * ((-0.1666666666666663 + 0.008333333333322203 * z) + z * z * odd)
    even = (2.4801587289195514e-05 - 2.7557314277847467e-07 * z) + z * z * even
    cosine[0] = 1.0 + (z * z * ((0.041666666666666595 - 0.0013888888888873602 * z) + z * z * even) - 0.5 * z)
