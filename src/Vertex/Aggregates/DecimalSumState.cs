using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>An exact sum of decimals: a 256-bit integer at the largest scale seen, which is the scale that adding decimals gives.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
internal struct DecimalSumState : ISumState<DecimalSumState, decimal>
{
    private UInt128 _low;
    private Int128 _high;
    private int _scale;

    /// <summary>The sum, rounded to the digits that a decimal has.</summary>
    public readonly decimal Total
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => _high == 0 && _low <= ulong.MaxValue ? DecimalBits.Value(_scale << 16, 0, (ulong)_low) : AnyTotal;
    }

    private readonly decimal AnyTotal
    {
        get
        {
            var small = (Int128)_low;
            if (_high == small >> 127 && small != Int128.MinValue && Int128.Abs(small) >> 96 == 0)
            {
                return ToDecimal((UInt128)Int128.Abs(small), small < 0, _scale);
            }

            BigInteger exact = ToBig();
            for (int dropped = 1; dropped <= _scale; dropped++)
            {
                var unit = BigInteger.Pow(10, dropped);
                (BigInteger digits, BigInteger rest) = BigInteger.DivRem(BigInteger.Abs(exact), unit);
                digits += 2 * rest > unit || (2 * rest == unit && !digits.IsEven) ? 1 : 0;
                if (digits >> 96 == 0)
                {
                    return ToDecimal((UInt128)digits, exact.Sign < 0, _scale - dropped);
                }
            }

            throw new OverflowException("Value was either too large or too small for a Decimal.");
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(decimal value)
    {
        // Most values have the scale of the sum and are positive, and then only its lowest word changes.
        var bits = DecimalBits.Of(value);
        ref ulong lowest = ref Unsafe.As<UInt128, ulong>(ref _low);
        ulong sum = lowest + bits.Low;
        if (BitConverter.IsLittleEndian && bits.Flags == _scale << 16 && bits.High == 0 && sum >= bits.Low)
        {
            lowest = sum;
        }
        else
        {
            AddOther(bits.Flags, bits.High, bits.Low);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Merge(DecimalSumState other)
    {
        if (_low == 0 && _high == 0 && other._scale >= _scale)
        {
            this = other;
            return;
        }

        if (other._scale != _scale)
        {
            int scale = Math.Max(_scale, other._scale);
            Rescale(scale);
            other.Rescale(scale);
        }

        UInt128 low = _low + other._low;
        _high += other._high + (low < other._low ? Int128.One : Int128.Zero);
        _low = low;
    }

    private static decimal ToDecimal(UInt128 digits, bool negative, int scale) =>
        new((int)(uint)digits, (int)(uint)(digits >> 32), (int)(uint)(digits >> 64), negative, (byte)scale);

    /// <summary>The first value, a negative one or one with fewer places still changes only the lowest word, unless that wraps around.</summary>
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    private void AddOther(int flags, uint high, ulong low)
    {
        int scale = (byte)(flags >> 16);
        _scale = scale > _scale && _low == 0 && _high == 0 ? scale : _scale;
        if (BitConverter.IsLittleEndian && high == 0 && (uint)(_scale - scale) < (uint)DecimalMath.PowersOfTen.Length)
        {
            ref ulong lowest = ref Unsafe.As<UInt128, ulong>(ref _low);
            bool fits = Math.BigMul(low, DecimalMath.PowersOfTen[_scale - scale], out ulong digits) == 0;
            if (fits && (flags < 0 ? digits <= lowest : lowest + digits >= digits))
            {
                lowest += flags < 0 ? 0 - digits : digits;
                return;
            }
        }

        AddAny(flags, high, low);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void AddAny(int flags, uint high, ulong low)
    {
        int scale = (byte)(flags >> 16);
        var digits = new Int128(high, low);
        Int128 signed = flags < 0 ? -digits : digits;
        if (scale < _scale && _scale - scale < DecimalMath.PowersOfTen.Length)
        {
            (signed, scale) = (signed * DecimalMath.PowersOfTen[_scale - scale], _scale);
        }

        Merge(
            new DecimalSumState
            {
                _low = (UInt128)signed,
                _high = signed >> 127,
                _scale = scale,
            }
        );
    }

    private readonly BigInteger ToBig() => ((BigInteger)_high << 128) + _low;

    private void Rescale(int scale)
    {
        if (scale != _scale && (_low != 0 || _high != 0))
        {
            BigInteger scaled = ToBig() * BigInteger.Pow(10, scale - _scale);
            (_low, _high) = ((UInt128)(scaled & UInt128.MaxValue), (Int128)(scaled >> 128));
        }

        _scale = scale;
    }
}
