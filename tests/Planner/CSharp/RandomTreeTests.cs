using System.Linq.Expressions;
using static System.Linq.Expressions.ExpressionType;

namespace DryadNet.Planner.Tests;

/// <summary>Random operators over every primitive type, at the values where they overflow, against Expression.Compile.</summary>
public class RandomTreeTests
{
    private const int TreesPerSeed = 400;

    private static readonly object[][] Values =
    [
        [true, false],
        ['\0', 'a', char.MaxValue],
        [(sbyte)0, (sbyte)-1, sbyte.MinValue, sbyte.MaxValue],
        [(byte)0, (byte)3, byte.MaxValue],
        [(short)0, (short)-1, short.MinValue, short.MaxValue],
        [(ushort)0, (ushort)3, ushort.MaxValue],
        [0, -1, 35, int.MinValue, int.MaxValue],
        [0U, 3U, uint.MaxValue],
        [0L, -1L, long.MinValue, long.MaxValue],
        [0UL, 3UL, ulong.MaxValue],
        [0F, -0F, 0.1F, 3e38F, float.NaN],
        [0D, -0D, -2.5, 1e300, double.NaN, double.NegativeInfinity],
        [0M, 1.50M, -300M, decimal.MaxValue],
        [DayOfWeek.Sunday, DayOfWeek.Friday, (DayOfWeek)(-9)],
    ];

    private static readonly ExpressionType[] Binary =
    [
        Add,
        AddChecked,
        Subtract,
        SubtractChecked,
        Multiply,
        MultiplyChecked,
        Divide,
        Modulo,
        And,
        Or,
        ExclusiveOr,
        LeftShift,
        RightShift,
        Equal,
        NotEqual,
        LessThan,
        LessThanOrEqual,
        GreaterThan,
        GreaterThanOrEqual,
        AndAlso,
        OrElse,
        Coalesce,
    ];

    private static readonly ExpressionType[] Unary = [Negate, NegateChecked, UnaryPlus, Not, OnesComplement, Increment, Decrement];
    private static readonly ParameterExpression Input = Expression.Parameter(typeof(int), "input");

    public static TheoryData<int> Seeds =>
        [.. Enumerable.Range(1, int.Parse(Environment.GetEnvironmentVariable("DRYADNET_TEST_SEEDS") ?? "3"))];

    [Theory]
    [MemberData(nameof(Seeds))]
    public void RandomTrees_MatchCompile(int seed)
    {
        var random = new Random(seed);
        Expression<Func<int, object>> Next() =>
            Expression.Lambda<Func<int, object>>(
                Expression.Convert(Tree(random, AnyType(random), random.Next(1, 4)), typeof(object)),
                Input
            );

        WrittenCode.AssertSame(Enumerable.Range(0, 12), [.. Enumerable.Range(0, TreesPerSeed).Select(_ => Next())]);
    }

    private static T Pick<T>(int input, int salt)
    {
        object[] values = ValuesOf(typeof(T));
        return (T)values[new Random((input * 1000) + salt).Next(values.Length)];
    }

    private static object[] ValuesOf(Type type) =>
        Nullable.GetUnderlyingType(type) is { } plain ? [null, .. ValuesOf(plain)] : Values.Single(v => v[0].GetType() == type);

    private static Type AnyType(Random random)
    {
        Type type = Values[random.Next(Values.Length)][0].GetType();
        return random.Next(3) == 0 ? typeof(Nullable<>).MakeGenericType(type) : type;
    }

    // The factories know which combinations exist, so the rest are drawn again.
    private static Expression Tree(Random random, Type type, int depth)
    {
        if (depth == 0)
        {
            return random.Next(2) == 0
                ? Expression.Constant(random.GetItems(ValuesOf(type), 1)[0], type)
                : Expression.Call(typeof(RandomTreeTests), nameof(Pick), [type], Input, Expression.Constant(random.Next(1000)));
        }

        while (true)
        {
            Type operand = random.Next(2) == 0 ? type : AnyType(random);
            ExpressionType binary = Binary[random.Next(Binary.Length)];
            ExpressionType unary = Unary[random.Next(Unary.Length)];
            bool flag = random.Next(2) == 0;
            (Type[] Inputs, Func<Expression[], Expression> Make) node = random.Next(10) switch
            {
                0 => ([typeof(bool), type, type], e => Expression.Condition(e[0], e[1], e[2])),
                1 or 2 => ([operand], e => flag ? Expression.Convert(e[0], type) : Expression.ConvertChecked(e[0], type)),
                3 => ([type], e => Expression.MakeUnary(unary, e[0], type)),
                _ => (
                    [
                        operand,
                        binary is LeftShift or RightShift ? typeof(int)
                        : binary is Coalesce ? type
                        : operand,
                    ],
                    e => Expression.MakeBinary(binary, e[0], e[1], liftToNull: flag, method: null)
                ),
            };
            if (Exists(() => node.Make([.. node.Inputs.Select(Expression.Default)]).Type == type))
            {
                return node.Make([.. node.Inputs.Select(input => Tree(random, input, random.Next(depth)))]);
            }
        }
    }

    private static bool Exists(Func<bool> make)
    {
        try
        {
            return make();
        }
        catch (Exception e) when (e is InvalidOperationException or ArgumentException)
        {
            return false;
        }
    }
}
