using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Browser.Tests;

/// <summary>What a job is called, which line started it, and what it reads and writes.</summary>
public sealed class JobNameTests : IDisposable
{
    private readonly LocalJobs _jobs = new();
    private readonly DryadContext _context;

    public JobNameTests() => _context = _jobs.Open();

    private IQueryable<long> Numbers => _context.Range(0, 10);

    public void Dispose()
    {
        _context.Dispose();
        _jobs.Dispose();
    }

    [Fact]
    public void Named_AnywhereInAQuery_ChangesNeitherPlanNorCodeNorAnswer()
    {
        using var debug = DryadContext.Debug();
        string path = _jobs.Folder.Write("words.txt", "pear\nfig\napple\nplum\n");
        foreach (DryadContext context in (DryadContext[])[_context, debug])
        {
            (IQueryable<string> plain, IQueryable<string> named) = (
                Query(context, path, isNamed: false),
                Query(context, path, isNamed: true)
            );

            Assert.Equal(plain.Explain(), named.Explain());
            Assert.Equal(plain.Explain(ExplainFormat.Code), named.Explain(ExplainFormat.Code));
            Assert.Equal(["plum4", "pear1"], named);
        }

        Assert.Equal("last", _jobs.Last.Header.Name);

        static IQueryable<string> Query(DryadContext context, string path, bool isNamed)
        {
            IQueryable<T> Name<T>(IQueryable<T> query, string name) => isNamed ? query.Named(name) : query;

            IQueryable<long> lengths = Name(context.Range(4, 2), "subquery");
            IQueryable<Sourced<string>> words = Name(Name(context.ReadLines(path), "source").WithSource(), "sourced");
            IQueryable<string> joined = words
                .Where(word => lengths.Contains(word.Value.Length))
                .Join(Name(context.Range(0, 9), "other input"), word => word.Position, n => n, (word, n) => word.Value + n);
            return Name(Name(joined.OrderByDescending(word => word, StringComparer.Ordinal), "sorted").Take(2), "last");
        }
    }

    [Fact]
    public void Named_MayStandBetweenOrderByAndThenBy_AlsoInASubquery()
    {
        using var debug = DryadContext.Debug();
        foreach (IQueryable<long> numbers in (IQueryable<long>[])[Numbers, debug.Range(0, 10), Numbers.ToArray().AsQueryable()])
        {
            Assert.Equal([8, 6, 4], numbers.OrderBy(n => n % 2).Named("sorted").ThenByDescending(n => n).Take(3));
        }

        Assert.Contains(_jobs.Listed, job => job.Name == "sorted");
        IQueryable<long> others = Numbers;
        Assert.Equal([8], Numbers.Where(n => n == others.OrderBy(m => m % 2).Named("inner").ThenByDescending(m => m).First()));
        Assert.Equal("inner", _jobs.Last.Header.Name);
    }

    [Fact]
    public void Names_CannotSendATerminalCommands_NorReverseTheRestOfItsLine()
    {
        Assert.Equal(10, Numbers.Named("a\e[2Jb\u202Ec\u2067d").Count());
        Recording.Recorder.Flush();

        Assert.Contains("a [2Jb c d", ChildProcess.Succeed(ChildProcess.Dryad("jobs"), _jobs.Variables));
        Assert.Contains("a [2Jb c d", ChildProcess.Succeed(ChildProcess.Dryad("job", "last"), _jobs.Variables));
    }

    [Fact]
    public void Name_IsTheQuerysOwn_ElseThatOfAnotherInput_ElseTheContexts()
    {
        using DryadContext context = _jobs.Open(new() { Name = "context" });
        IQueryable<long> plain = context.Range(0, 3),
            other = context.Range(5, 3).Named("other");

        _ = plain.Named("first").Named("own").Concat(other).Count();
        _ = plain.Concat(other).Count();
        _ = plain.Count(n => plain.Named("subquery").Any(m => m > n));
        _ = plain.Count();
        context.Submit(DryadOutput.Records(plain.Named("a"), _jobs.Folder["a"]), DryadOutput.Records(other, _jobs.Folder["b"])).Wait();
        _ = Numbers.Count();

        Assert.Equal(["own", "other", "subquery", "context", "a, other", null], _jobs.Listed.Select(job => job.Name));
    }

    [Fact]
    public void NamesThatAreBlankOrTooLong_AreRefused_AndOtherQueriesIgnoreNames()
    {
        IQueryable<int> list = new List<int> { 1 }.AsQueryable();

        Assert.Same(list, list.Named("list"));
        Assert.Throws<ArgumentNullException>(() => Numbers.Named(null));
        foreach (string name in (string[])["", " ", new('x', 201)])
        {
            Assert.Throws<ArgumentException>(() => Numbers.Named(name));
            Assert.Contains("Name must", Assert.ThrowsAny<ArgumentException>(() => DryadContext.Local(new() { Name = name })).Message);
        }
    }

    [Fact]
    public async Task Caller_IsTheProgramsLine_ForEveryWayToStartAJob()
    {
        List<int> lines = [];
        IQueryable<long> Here([CallerLineNumber] int line = 0)
        {
            lines.Add(line);
            return Numbers.Named($"line {line}");
        }

        await Task.Yield();
        _ = Here().Sum();
        _ = Here().ToList();
        Assert.Contains(3, Here()); // A package enumerates it.
        _ = Here().Percentile(n => n, 0.5);
        Here().Show(writer: TextWriter.Null);
        Here().WriteRecords(_jobs.Folder["numbers"]);
        Here().Materialize().Dispose();
        (await Here().MaterializeAsync()).Dispose();
        _ = await Here().EvaluateAsync(numbers => numbers.Sum());
        _ = await Here().FoldAsync(() => 0L, (sum, n) => sum + n, (a, b) => a + b);
        IAsyncEnumerable<long> stream = Here().StreamAsync();

        // No code of the test's is on the stack that enumerates it.
        await using IAsyncEnumerator<long> elements = stream.GetAsyncEnumerator();
        Assert.True(await await Task.Run(elements.MoveNextAsync));

        JobSummary[] jobs = _jobs.Listed;
        Assert.Equal(lines, jobs.Select(job => job.Origin.Caller.Line.Value).Distinct());
        Assert.All(
            jobs,
            job =>
                Assert.Equal(
                    $"JobNameTests.{nameof(Caller_IsTheProgramsLine_ForEveryWayToStartAJob)}, JobNameTests.cs:{job.Name[5..]}",
                    $"{job.Origin.Caller}"
                )
        );
        Assert.Equal(["the program"], jobs.Single(job => job.Name == $"line {lines[^2]}").Origin.Outputs);
    }

    [Fact]
    public async Task EveryRoundOfALoop_HasItsNameAndItsLine()
    {
        (await Numbers.Named("loop").DoWhileAsync(round => round.Select(n => n + 1), (_, _) => true, maxRounds: 3)).Dispose();
        int line = Line() - 1;

        Assert.Equal(
            [("loop", line), ("loop", line), ("loop", line)],
            _jobs.Listed.Select(job => (job.Name, job.Origin.Caller.Line.Value))
        );
    }

    [Fact]
    public void Caller_IsNamedAsWritten_InIteratorsLambdasAndLocalFunctions()
    {
        const string self = $"JobNameTests.{nameof(Caller_IsNamedAsWritten_InIteratorsLambdasAndLocalFunctions)}";
        Func<long> lambda = () => Numbers.Sum();
        long Local() => Numbers.Sum();

        Assert.Equal(3 * 45, Iterate().Single() + lambda() + Local());

        Assert.Equal(["JobNameTests.Iterate", self, $"{self}.Local"], _jobs.Listed.Select(job => job.Origin.Caller.Method));
    }

    [Fact]
    public void TopLevelStatements_AreMain_AndTheNameIsTheProgramsByDefault()
    {
        ChildProcess.Succeed(ChildProcess.Client("sort", "b", "a"), _jobs.Variables);

        SourceLocation caller = _jobs.Last.Header.Origin.Caller;
        Assert.Equal("Program.Main", caller.Method);
        Assert.Contains("context.From(words)", File.ReadAllLines(caller.File)[caller.Line.Value - 1]);
        Assert.Matches(
            @"DryadNet.ClusterClient +Program.Main, Program.cs:\d+ +a collection -> the program",
            ChildProcess.Succeed(ChildProcess.Dryad("jobs"), _jobs.Variables)
        );
    }

    [Fact]
    public void WithoutSymbols_TheCallerIsTheMethodAlone()
    {
        var builder = new PersistedAssemblyBuilder(new AssemblyName("Reports"), typeof(object).Assembly);
        TypeBuilder type = builder.DefineDynamicModule("Reports").DefineType("Report", TypeAttributes.Public);
        MethodBuilder total = type.DefineMethod(
            "Total",
            MethodAttributes.Public | MethodAttributes.Static,
            typeof(long),
            [typeof(IQueryable<long>)]
        );
        total.SetImplementationFlags(MethodImplAttributes.NoInlining | MethodImplAttributes.NoOptimization);
        ILGenerator code = total.GetILGenerator();
        code.DeclareLocal(typeof(DryadContext));
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Call, ((Func<IQueryable<long>, long>)Queryable.Sum).Method);
        code.Emit(OpCodes.Ret);
        type.CreateType();
        builder.Save(_jobs.Folder["Reports.dll"]);
        Assembly loaded = new AssemblyLoadContext("reports", isCollectible: true).LoadFromAssemblyPath(_jobs.Folder["Reports.dll"]);

        Assert.Equal(45L, loaded.GetType("Report").GetMethod("Total").Invoke(null, [Numbers]));

        Assert.Equal(new SourceLocation("Report.Total", null, null), _jobs.Last.Header.Origin.Caller);
    }

    [Fact]
    public void JobsThatFindColumnsOrMeasure_ArePartOfTheirQuery_UnlessItFailsInThem()
    {
        (string sales, string output) = (_jobs.Folder.Write("sales.csv", "shop,amount\n1,5\n2,7\n"), _jobs.Folder["out.csv"]);
        IQueryable<DryadRow> rows = _context.ReadCsv<DryadRow>(sales);

        rows.Join(Numbers, row => row.Get<long>("shop"), n => n, (row, _) => row).Named("joined").WriteCsv(output);
        Assert.Throws<DryadJobException>(() => _context.ReadCsv<DryadRow>(_jobs.Folder["absent.csv"]).Named("missing").Count());

        JobSummary[] jobs = _jobs.Listed;
        Assert.Equal(["joined", "missing"], jobs.Select(job => job.Name).Distinct());
        Assert.Equal([$"ReadCsv({sales})", "Range(0, 10)"], jobs[0].Origin.Inputs.OrderDescending());
        Assert.Equal([$"WriteCsv({output})"], jobs[^2].Origin.Outputs);
        Assert.Equal(["Find the columns", "Measure the sources"], jobs[0].Origin.Helpers.Select(helper => helper.Name).Distinct());
        Assert.All(jobs[..^1], job => Assert.Equal(JobPurpose.Query, job.Purpose));
        Assert.StartsWith("No file matches", jobs[^1].Cause);
    }

    [Fact]
    public void ManyInputs_AreListedUpToALimit_AndTheJobIsStillTheLast()
    {
        _ = Numbers.Count();
        IEnumerable<string> files = Enumerable.Range(0, 23).Select(i => _jobs.Folder.Write($"{new string('x', 200)}{i}.txt", "line\n"));

        Assert.Equal(23, files.Select(file => _context.ReadLines(file)).Aggregate(Queryable.Concat).Count());

        Assert.Equal("3 more", _jobs.Last.Header.Origin.Inputs[20]);
    }

    [Fact]
    public void SecretsOfDatabasesAndUris_AreNeverInTheLog()
    {
        const string secret = "s3cr3t";
        var table = new SqlTable(UnusableDatabase.Instance, "orders", $"Host=127.0.0.1;Password={secret}");

        Assert.Throws<DryadJobException>(() => _context.ReadSql<Order>(table).WriteSql(table));
        foreach (
            string uri in (string[])
                [$"s3://key:{secret}@bucket/a.txt", $"s3://bucket/a.txt?X-Amz-Signature={secret}", $"az://container/a.txt?sig={secret}"]
        )
        {
            Assert.DoesNotContain(secret, Assert.Throws<DryadPlanException>(() => _context.ReadLines(uri)).Message);
        }

        JobOrigin origin = Assert.Single(_jobs.Listed).Origin;
        Assert.Equal(["ReadSql(orders)", "WriteSql(orders)"], origin.Inputs.Concat(origin.Outputs));
        Assert.DoesNotContain(secret, System.Text.Encoding.UTF8.GetString(_jobs.Logs.Find(_jobs.Last.Id).Bytes.Span));
    }

    private static int Line([CallerLineNumber] int line = 0) => line;

    private IEnumerable<long> Iterate()
    {
        yield return Numbers.Sum();
    }

    private sealed record Order(long Id);

    /// <summary>It makes no connections.</summary>
    private sealed class UnusableDatabase : System.Data.Common.DbProviderFactory
    {
        public static readonly UnusableDatabase Instance = new();
    }
}
