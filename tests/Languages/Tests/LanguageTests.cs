using System.Collections;

namespace DryadNet.Languages.Tests;

public class LanguageTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 40)];

    public static TheoryData<string> FSharp => [.. FSharpQueries.All.Select(query => query.Key)];

    public static TheoryData<string> VisualBasic => [.. VisualBasicQueries.All.Keys];

    [Theory]
    [MemberData(nameof(FSharp))]
    public void FSharpQuery_MatchesLinqToObjects(string name) => AssertSame(FSharpQueries.All.Single(query => query.Key == name).Value);

    [Theory]
    [MemberData(nameof(VisualBasic))]
    public void VisualBasicQuery_MatchesLinqToObjects(string name) => AssertSame(VisualBasicQueries.All[name]);

    [Fact]
    public void MethodGroup_IsCompiled_NotLookedUpForEachRow()
    {
        using var context = DryadContext.Local();
        var query = (IQueryable<int>)VisualBasicQueries.All["method groups"](context.From(Numbers));
        Assert.Contains(".Square(", query.Explain(ExplainFormat.Code));
    }

    private static void AssertSame(Func<IQueryable<int>, IEnumerable> query)
    {
        // The text also shows the members that Visual Basic's anonymous types leave out of Equals.
        List<(object, string)> Run(IQueryable<int> numbers) => [.. query(numbers).Cast<object>().Select(item => (item, item?.ToString()))];

        using var context = DryadContext.Local();
        List<(object, string)> expected = Run(Numbers.AsQueryable());
        Assert.NotEmpty(expected);
        Assert.Equal(expected, Run(context.From(Numbers, partitions: 3)));
    }
}
