namespace DryadNet.Tests.Windows;

public sealed class WindowPlanTests : IDisposable
{
    private readonly DryadContext _context = DryadContext.Local(Contexts.Tight);
    private readonly TempFolder _folder = new();

    private IQueryable<Click> Clicks => _context.From(Click.Make(600), 4);

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void ChainedWindows_SortOnce_UnlessTheOrderIsObserved()
    {
        IQueryable<int> Sessions(IQueryable<Click> clicks) =>
            clicks
                .OrderBy(c => c.Time)
                .Window(c => c.Page, w => new { w.Current, Gap = w.Current.Time - w.Lag(c => c.Time, Click.Start, 1) })
                .Where(r => r.Current.Score != 0)
                .Window(r => r.Current.Page, w => w.Running.Count(r => r.Gap > TimeSpan.FromMinutes(9)));
        string unordered = Sessions(Clicks).AsUnordered().CountBy(session => session).Explain();
        Assert.Equal(1, Count(unordered, "sort by"));
        Assert.Equal(2, Count(unordered, "across partitions"));
        Assert.Equal(2, Count(Sessions(Clicks).Explain(), "sort by"));
        Linq.Same(Click.Make(600), Sessions);
    }

    [Fact]
    public void OverEverything_NeedsNoShuffle_UnlessItCannotBeMerged()
    {
        string parallel = Clicks.Window(w => w.Running.Sum(c => c.Score) + w.All.Count() + w.Rows(2, 2).Max(c => c.Id)).Explain();
        Assert.DoesNotContain("shuffle", parallel);
        Assert.DoesNotContain("one vertex", parallel);
        Assert.DoesNotContain("collected", parallel);
        Assert.Contains("one vertex", Clicks.Window(w => w.Running.Aggregate(0, (sum, c) => sum / 2 + c.Id)).Explain());
    }

    [Fact]
    public void AfterHashPartition_DoesNotShuffleAgain() =>
        Assert.Equal(1, Count(Clicks.AsUnordered().HashPartition(c => c.User).Window(c => c.User, w => w.RowNumber).Explain(), "shuffle"));

    [Fact]
    public void WindowLargerThanMemory_SpillsAndKeepsItsTexts()
    {
        string[] lines = [.. Enumerable.Range(0, 30_000).Select(i => $"a line that is too long to lie inside its row {i * 7919 % 30_011}")];
        string file = _folder.Write("in.txt", string.Join('\n', lines));
        foreach (
            Func<IQueryable<string>, IQueryable<string>> query in (Func<IQueryable<string>, IQueryable<string>>[])
                [
                    q => q.Window(w => w.Current + w.All.Count() + w.Lag(line => line, "", 9000) + w.Lead(line => line, "", 70_000)),
                    q =>
                        q.Window(
                            line => line.Length > 0,
                            w => w.Lead(line => line, "", 1) + w.Rows(1, 0).Sum(line => line.Length) + w.Lag(line => line, "", 100_000)
                        ),
                    q => q.Window(w => string.Concat(w.Rows(1, 1)) + w.Lag(line => line, "", w.Current.Length * 100)),
                ]
        )
        {
            Assert.Equal(query(lines.AsQueryable()), query(_context.ReadLines(file)));
        }

        // The frames are too long for LINQ to Objects, and for memory.
        const long Rows = 100_000;
        IQueryable<long> sums = _context.Range(0, Rows).Window(w => w.Rows(0, 70_000).Sum());
        Assert.Equal(
            Enumerable.Range(0, (int)Rows).Select(i => (Math.Min(i + 70_000L, Rows - 1) is var last ? (i + last) * (last - i + 1) / 2 : 0)),
            sums
        );
        Assert.True(sums.WriteJsonLines(_folder["sums.jsonl"]).Stages.Single(stage => stage.Name.Contains("Window")).BytesSpilled > 0);
    }

    private static int Count(string plan, string step) => plan.Split(step).Length - 1;
}
