using System.Text.Json;

namespace DryadNet.Tests.Untyped;

/// <summary>A text that an expression builds, such as a JSON string without its escapes, is freed after its batch and not before.</summary>
public sealed class BuiltTextTests : IDisposable
{
    private static readonly Note[] Notes =
    [
        .. Enumerable.Range(0, 6000).Select(i => new Note(i, $"the \"note\" number {i % 40:D2} 😀", $"the \"note\" number {i % 41:D2} 😀")),
    ];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create();

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void UnescapedStrings_HaveTheirValues_InLoopsConditionsAggregatesAndJoins()
    {
        IQueryable<Note> notes = JsonRows().Select(r => new Note(r.Get<int>("Id"), r.Get<string>("Text"), r.Get<string>("Other")));

        Same(notes, q => q.OrderBy(n => n.Text, StringComparer.Ordinal).Select(n => n.Other));
        Same(notes, q => q.Where(n => n.Text == n.Other).Select(n => n.Id));
        Same(
            notes,
            q =>
                q.GroupBy(n => n.Text)
                    .Select(g => new
                    {
                        g.Key,
                        Equal = g.Count(n => n.Other == n.Text),
                        g.Last().Other,
                    })
        );
        Same(notes, q => q.Select(n => n.Text).Distinct().Count());
        Same(notes, q => q.Max(n => n.Text));
        Same(notes, q => q.Join(q.Where(n => n.Id < 40), a => a.Other, b => b.Text, (a, b) => a.Text + b.Other));
    }

    [Fact]
    public void SubstringThatCutsACharacter_HasItsValue_InEveryBatchOfADictionary()
    {
        _context.From(Notes, 1).WriteParquet(_folder["notes.parquet"]);
        IQueryable<Note> notes = _context.ReadParquet<Note>(_folder["notes.parquet"]);

        Same(notes, q => q.Select(n => n.Text.Substring(0, 22)));
        Same(notes, q => q.Select(n => n.Id % 2 == 0 ? n.Text.Substring(0, 22) : n.Other.Substring(1, 21)));
        Same(
            notes,
            q =>
                q.CountBy(n => new
                {
                    Text = n.Text.Substring(0, 22),
                    Other = n.Other.Substring(1, 21),
                    Part = n.Id / 3000,
                })
        );
    }

    [Fact]
    public void LoopsAndConditions_FreeTheTextsThatTheyBuild()
    {
        Contexts.RequireEngine();
        IQueryable<DryadRow> rows = JsonRows();

        Assert.Matches(
            @"(?s)Unquote\(\w+, (_texts\d+)\).*sink\.Flush\(\);\s*\1\.Clear\(\);",
            rows.CountBy(r => r.Get<string>("Text")).Explain(ExplainFormat.Code)
        );
        Assert.Matches(@"_texts\d+\.Reused\(\)", rows.Where(r => r.Get<string>("Text").Contains('7')).Explain(ExplainFormat.Code));
    }

    private static void Same(IQueryable<Note> notes, Func<IQueryable<Note>, object?> query) =>
        Linq.Check(Outcome.Of(() => query(notes)).Difference(Outcome.Of(() => query(Notes.AsQueryable()))));

    private IQueryable<DryadRow> JsonRows() =>
        _context.ReadJsonLines<DryadRow>(_folder.Write("notes.jsonl", string.Join('\n', Notes.Select(n => JsonSerializer.Serialize(n)))));

    private sealed record Note(int Id, string Text, string Other);
}
