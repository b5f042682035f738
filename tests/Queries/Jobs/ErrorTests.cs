using System.Runtime.CompilerServices;

namespace DryadNet.Tests.Jobs;

public sealed class ErrorTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly TempFolder _scratch = new();

    public void Dispose()
    {
        _folder.Dispose();
        _scratch.Dispose();
    }

    [Fact]
    public void ExceptionInALambda_NamesTheOperatorTheLineAndTheCause()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.Create();
        IQueryable<string> lines = context.ReadLines(_folder.Write("numbers.txt", "1\n2\nthree\n4\n"));
        DryadJobException error = Assert.Throws<DryadJobException>(() => lines.Where(line => line != "").Select(line => Parse(line)).Sum());
        Assert.Contains("Select", error.Message);
        Assert.Matches(@"numbers\.txt\D+3\b", error.Message);
        Assert.Contains("'three'", error.Message);
        Assert.Contains(nameof(Parse), Assert.IsType<FormatException>(error.InnerException).StackTrace);
        Assert.NotEmpty(error.JobId);
    }

    [Fact]
    public void ExceptionInALambda_IsNotTakenForTheClosingOperatorsOwn()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.Create();
        IQueryable<int> numbers = context.From([1, 2]);
        Assert.Throws<DryadJobException>(() => numbers.Select(n => Array.Empty<int>().First()).First());
        Assert.Throws<DryadJobException>(() => numbers.Sum(n => checked(n * int.MaxValue)));
    }

    [Fact]
    public void DebugContext_RunsOnTheCallingThread_AndDoesNotWrap()
    {
        using DryadContext context = DryadContext.Debug();
        Assert.Equal([Environment.CurrentManagedThreadId], context.From([1, 2], 2).Map(_ => Environment.CurrentManagedThreadId).Distinct());
        IQueryable<int> failing = context.From(["x"]).Select(text => Parse(text));
        Assert.Throws<FormatException>(() => failing.ToList());
        Assert.Throws<FormatException>(() => failing.Sum());
        Assert.Throws<FormatException>(() => failing.WriteRecords(_folder["out.bin"]));
    }

    [Fact]
    public void MissingFile_IsNamed()
    {
        using DryadContext context = Contexts.Create();
        Assert.Contains("absent.txt", Assert.ThrowsAny<DryadException>(() => context.ReadLines(_folder["absent.txt"]).Count()).Message);
    }

    [Fact]
    public void FailedJob_LeavesEveryOldOutput_NoScratchFile_AndAUsableContext()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight with { ScratchDirectory = _scratch.Path });
        IQueryable<long> sorted = context.Range(0, 100_000, 4).OrderBy(n => -n);
        DryadJob job = context.Submit(
            DryadOutput.Lines(sorted.Select(n => $"{n}"), _folder.Write("good.txt", "old")),
            DryadOutput.Lines(sorted.Select(n => $"{1 / n}"), _folder.Write("bad.txt", "old"))
        );
        Assert.IsType<DivideByZeroException>(Assert.ThrowsAny<Exception>(() => job.Wait()).GetBaseException());
        Assert.Equal(JobState.Failed, job.Status.State);
        Assert.Equal(["bad.txt", "good.txt"], _folder.Files());
        Assert.All(_folder.Files(), name => Assert.Equal("old", File.ReadAllText(_folder[name])));
        Assert.DoesNotContain(_scratch.Files(), name => new FileInfo(_scratch[name]).Length > 0);
        Assert.Equal(99_999, sorted.First());
    }

    [Fact]
    public void UnusableScratchFolder_IsNamed()
    {
        Contexts.RequireEngine();
        string scratch = Path.Combine(_scratch.Write("a-file", ""), "scratch");
        DryadException error = Assert.ThrowsAny<DryadException>(() =>
        {
            using DryadContext context = Contexts.InProcess(Contexts.Tight with { ScratchDirectory = scratch });
            context.Range(0, 200_000).OrderBy(n => -n).WriteRecords(_folder.Write("out.bin", "old"));
        });
        Assert.Contains(scratch, error.Message);
        Assert.Equal("old", File.ReadAllText(_folder["out.bin"]));
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    private static int Parse(string text) => int.Parse(text);
}
