namespace DryadNet.Vertex.Tests;

public sealed class DecimalMathTests
{
    public static TheoryData<string> Operators => ["+", "-", "*"];

    [Theory]
    [MemberData(nameof(Operators))]
    public void Operator_GivesTheBitsOrTheOverflowOfDecimal(string symbol)
    {
        (Func<decimal, decimal, decimal> real, Func<decimal, decimal, decimal> twin) = symbol switch
        {
            "+" => (decimal.Add, DecimalMath.Add),
            "-" => (decimal.Subtract, DecimalMath.Subtract),
            _ => ((Func<decimal, decimal, decimal>)decimal.Multiply, (Func<decimal, decimal, decimal>)DecimalMath.Multiply),
        };
        var random = new Random(11);
        for (int round = 0; round < 200_000; round++)
        {
            decimal left = Draw(random),
                right = round % 16 == 0 ? left * 1.0m : Draw(random);
            if (Bits(real, left, right) != Bits(twin, left, right))
            {
                Assert.Fail($"{left} {symbol} {right} gives {twin(left, right)}.");
            }
        }
    }

    // Every width of digits, often all ones or a single one, which is where a carry is lost.
    private static decimal Draw(Random random)
    {
        int width = random.Next(50) == 0 ? random.Next(96) : random.Next(66);
        UInt128 limit = UInt128.One << width;
        UInt128 digits = random.Next(4) switch
        {
            0 => limit - 1,
            1 => limit,
            _ => new UInt128((ulong)random.NextInt64(), ((ulong)random.NextInt64() << 1) + (ulong)random.Next(2)) % limit,
        };
        byte scale = (byte)random.Next(random.Next(3) == 0 ? 29 : 5);
        return new decimal((int)(uint)digits, (int)(uint)(digits >> 32), (int)(uint)(digits >> 64), random.Next(3) == 0, scale);
    }

    private static (int, int, int, int)? Bits(Func<decimal, decimal, decimal> operation, decimal left, decimal right)
    {
        try
        {
            int[] bits = decimal.GetBits(operation(left, right));
            return (bits[0], bits[1], bits[2], bits[3]);
        }
        catch (OverflowException)
        {
            return null;
        }
    }
}
