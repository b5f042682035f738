using System.Reflection;

namespace DryadNet.Tests.StandardOperators;

public sealed class OverloadTests
{
    private static readonly Dictionary<string, OverloadCase> Cases = OverloadCases
        .All()
        .ToDictionary(c => c.Text["(q, other) => ".Length..]);

    public static TheoryData<string> Queries => [.. Cases.Keys];

    [Fact]
    public void EveryOverloadOfQueryable_HasACase()
    {
        IEnumerable<MethodInfo> missing = typeof(Queryable)
            .GetMethods(BindingFlags.Public | BindingFlags.Static)
            .Except(Cases.Values.Select(c => c.Overload));
        Assert.Equal("", string.Join("\n", missing));
    }

    [Theory]
    [MemberData(nameof(Queries))]
    public void Overload_GivesWhatLinqGives(string query)
    {
        using DryadContext context = Contexts.Create();
        Cases[query].Run(context);
    }
}
