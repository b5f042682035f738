using static DryadNet.Vertex.Tests.Travel;

namespace DryadNet.Vertex.Tests;

public sealed class DelegateCodecTests
{
    [Fact]
    public void SharedClosure_ShipsOnlyWhatTheLambdaReads()
    {
        Stream log = Stream.Null;
        (int offset, int factor) = (1, 10);
        Func<bool> other = () => log.CanRead;
        foreach (int inner in new[] { 100 })
        {
            Func<int, int> function = x => new[] { x }.Sum(y => Scale(y) + offset) + inner;
            Assert.All(EveryWay(function), copy => Assert.Equal(121, copy(2)));
        }

        Assert.Equal("Func<Boolean>.log has the type NullStream, which is a stream", Shipping.Refusal(other));
        Assert.Contains("a stream", Assert.Throws<DryadException>(() => Codec.Serialize(other)).Message);

        int Scale(int y) => y * factor;
    }

    [Fact]
    public void ExpressionTreeInsideTheLambda_GetsItsVariables()
    {
        int limit = 2;
        Func<int[], int> function = numbers => numbers.AsQueryable().Count(n => n > limit);
        Assert.All(EveryWay(function), copy => Assert.Equal(1, copy([1, 2, 3])));
        Assert.Equal(7, AsCapture(new Special().Quoting(0))(0));
    }

    [Fact]
    public void VirtualMethodGroups_CallTheSameMethodAsBefore()
    {
        Assert.Equal(20, AsCapture(new Special().BaseScale())(2));
        Assert.Equal(7, AsCapture<Func<int>>(((ISecret)new Special()).Reveal)());
        Assert.Equal("2a", AsCapture<Func<string, string>>(((Job)new Special()).Label)("a"));
        Assert.True(AsCapture<Func<string, bool>>(((ICollection<string>)new HashSet<string> { "a" }).Contains)("a"));
        Assert.True(AsCapture<Func<string, bool>>(((ICollection<string>)new[] { "a" }).Contains)("a"));
        Assert.True(AsCapture<Func<string, string, bool>>(StringComparer.OrdinalIgnoreCase.Equals)("a", "A"));
    }

    [Fact]
    public void RecursiveLambdas_Travel()
    {
        Func<int, bool> isOdd = null;
        Func<int, bool> isEven = n => n == 0 || isOdd(n - 1);
        isOdd = n => n != 0 && isEven(n - 1);
        Assert.All(EveryWay(isEven), copy => Assert.Equal((true, false), (copy(10), copy(7))));
    }

    [Fact]
    public void MethodGroups_OfEveryKind_Travel()
    {
        Func<string, int>[] functions =
        [
            int.Parse,
            "x7".IndexOf,
            Length<string>,
            new Dictionary<string, int> { ["7"] = 4 }.GetValueOrDefault,
            (Func<string, int>)Length + int.Parse,
            typeof(string).GetProperty("Length").GetMethod.CreateDelegate<Func<string, int>>(),
        ];
        Assert.All(
            EveryWay(functions),
            copy => Assert.Equal(functions.Select(function => function("7")), copy.Select(function => function("7")))
        );
        Assert.Equal(1, AsCapture<Func<int, int>>(5.CompareTo)(4));
    }

    [Fact]
    public void This_ShipsTheFieldsThatItsMethodsRead()
    {
        var job = new Special { Log = Stream.Null };
        Assert.All(EveryWay(job.ThroughOverride(1)), copy => Assert.Equal(23, copy(2)));
        Assert.All(EveryWay(job.ThroughMethodGroup()), copy => Assert.Equal(22, copy(2)));
        Assert.All(EveryWay<Func<int, int>>(job.Scale), copy => Assert.Equal(22, copy(2)));
    }

    [Fact]
    public void This_ThatIsHandedOn_ShipsWhole()
    {
        Assert.All(EveryWay(new Special().HandingOn(0)), copy => Assert.Equal(7, copy(0)));
        Assert.All(EveryWay(new Special().HandingOnSometimes()), copy => Assert.Equal(7, copy(1)));
        Assert.All(EveryWay(new Special().ThroughInterface()), copy => Assert.Equal(7, copy(0)));
        Assert.Contains(".this.Log has the type", Shipping.Refusal(new Special { Log = Stream.Null }.HandingOn(0)));
    }

    [Fact]
    public void LambdasOfOneClosure_ThatNeedPartAndAllOfThis_BothWork()
    {
        Func<int, int>[] pair = new Special().Both(0);
        Assert.Equal([22, 7], AsCapture(pair).Select(function => function(2)));
        Assert.Equal([7, 22], AsCapture(pair.Reverse().ToArray()).Select(function => function(2)));
    }

    [Fact]
    public void Delegate_RunsInAnotherProcess()
    {
        var names = new Dictionary<int, string> { [1] = "one" };
        Assert.Equal("one!", OtherProcess.Run(Invoke, Convert.ToBase64String(Codec.Serialize<object>(Suffixed(names, "!")))));

        static Func<int, string> Suffixed<T>(Dictionary<int, T> table, string suffix) => key => table[key] + suffix;
    }

    [Fact]
    public void CompiledExpression_IsRefused()
    {
        System.Linq.Expressions.Expression<Func<int>> tree = () => 1;
        Assert.Contains("compiled at run time", Shipping.Refusal(tree.Compile()));
        Assert.Contains("compiled at run time", Assert.Throws<DryadException>(() => Codec.Serialize(tree.Compile())).Message);
    }

    private static int Length<T>(T value) => value.ToString().Length;

    private static string Invoke(string input) => ((Func<int, string>)Codec.Deserialize<object>(Convert.FromBase64String(input)))(1);

    private interface ISecret
    {
        int Reveal();
    }

    private class Job : ISecret
    {
        private readonly int _factor = 10;
        private readonly int _secret = 7;

        public Stream Log { get; init; }

        public virtual int Scale(int x) => x * _factor;

        public Func<int, int> ThroughOverride(int extra) => x => Scale(x > 0 ? x : -x) + extra;

        public Func<int, int> ThroughMethodGroup() => x => new[] { x }.Sum(Scale);

        public Func<int, int> HandingOn(int extra) => _ => Peek(this) + extra;

        public Func<int, int> HandingOnSometimes() => x => (x > 0 ? this : new Job())._secret + (Peek(x > 0 ? this : null) * 0);

        public Func<int, int> ThroughInterface() => _ => ((ISecret)this).Reveal();

        public Func<int, int>[] Both(int extra) => [x => Scale(x) + extra, _ => Peek(this) + extra];

        public Func<int, int> Quoting(int extra) => x => new[] { x }.AsQueryable().Sum(y => y + _secret + extra);

        public virtual string Label<T>(T value) => $"{value}";

        int ISecret.Reveal() => _secret;

        private static int Peek(Job job) => job._secret;
    }

    private sealed class Special : Job
    {
        private readonly int _bonus = 2;

        public override int Scale(int x) => base.Scale(x) + _bonus;

        public override string Label<T>(T value) => $"{_bonus}{value}";

        public Func<int, int> BaseScale() => base.Scale;
    }
}
