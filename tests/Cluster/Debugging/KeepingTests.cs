using System.IO.Compression;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Text;
using DryadNet.Planner.Compilation;
using DryadNet.Recording;
using DryadNet.Replaying;

namespace DryadNet.Cluster.Tests;

public sealed class KeepingTests : IDisposable
{
    private readonly TempFolder _jobs = new();
    private readonly DryadContext _context;

    public KeepingTests() => _context = DryadContext.Local(new() { JobsDirectory = _jobs.Path, MaxAttempts = 1 });

    public void Dispose()
    {
        _context.Dispose();
        Recorder.Flush();
        Eventually.Remove(_jobs);
    }

    [Fact]
    public void RowThatIsNotData_IsNamed() =>
        AssertNotKept("MemoryStream", () => _context.From(new object[] { new MemoryStream() }).Sum(row => 1 / ((Stream)row).Length));

    [Fact]
    public void EndlessSequence_IsNotRun()
    {
        IEnumerable<int> endless = Naturals();
        AssertNotKept("lazy sequence", () => _context.Range(0, 3).Sum(n => n / FirstOf(endless)));
    }

    [Fact]
    public void LargeValues_AreNotKept()
    {
        byte[] large = new byte[KitShelf.MostKitBytes + 1];
        AssertNotKept("exceed 128 MB", () => _context.Range(0, 3).Sum(n => n / large[n]));
    }

    [Fact]
    public void FailedCommit_IsNotKept()
    {
        using var folder = new TempFolder();
        IQueryable<string> inTheWay = _context.From([folder["out.txt"]]).Select(path => Directory.CreateDirectory(path).Name);
        DryadJob job = _context.Submit(DryadOutput.Lines(inTheWay, folder["out.txt"]));
        Assert.Contains("cannot be replayed: it commits", Assert.Throws<DryadJobException>(() => job.Wait()).Message);
    }

    [Fact]
    public void Kit_GoesAfterItsTime_AndItsLogStays()
    {
        var jobs = new LogFolder(_jobs.Path);
        string id = Assert.Throws<DryadJobException>(() => _context.Range(0, 3).Sum(n => 1 / n)).JobId;
        string kit = KitShelf.Find(jobs, id);
        File.SetLastWriteTimeUtc(kit, DateTime.UtcNow.AddHours(1 - KitShelf.Hours));
        Assert.Equal(kit, KitShelf.Find(jobs, id));

        File.SetLastWriteTimeUtc(kit, DateTime.UtcNow.AddHours(-1 - KitShelf.Hours));
        jobs.Retention.Trim(jobs.Root);
        Assert.False(File.Exists(kit));
        Assert.NotNull(jobs.Find(id));
    }

    [Theory]
    [InlineData("--version")]
    [InlineData("no-such-command")]
    public void ExpiredKit_IsRemovedByAnyCommand(string command)
    {
        var jobs = new LogFolder(_jobs.Path);
        string kit = KitShelf.Find(jobs, Assert.Throws<DryadJobException>(() => _context.Range(0, 3).Sum(n => 1 / n)).JobId);
        Recorder.Flush();
        File.SetLastWriteTimeUtc(kit, DateTime.UtcNow.AddHours(-1 - KitShelf.Hours));

        ChildProcess.Run(ChildProcess.Dryad(command), new Dictionary<string, string> { ["DRYADNET_JOBS"] = _jobs.Path });
        Assert.False(File.Exists(kit));
    }

    [Fact]
    public void Kits_GoOldestFirst_WhenTheyTakeTooMuchRoom()
    {
        var jobs = new LogFolder(_jobs.Path);
        string[] ids = [.. "abcde".Select(digit => new string(digit, 12))];
        foreach ((int age, string id) in ids.Index())
        {
            jobs.CreateFolderOf(id);
            using (FileStream file = File.Create(KitShelf.PathOf(jobs, id)))
            {
                file.SetLength(KitShelf.MostKitBytes);
            }

            File.SetLastWriteTimeUtc(KitShelf.PathOf(jobs, id), DateTime.UtcNow.AddMinutes(-age));
        }

        Assert.Equal(ids[..4], ids.Where(id => KitShelf.Find(jobs, id) is not null));
    }

    [Theory]
    [InlineData("\"version\": 1", "'/opt/report/Report.dll' was rebuilt or removed")]
    [InlineData("\"version\": 2", "version 2 of the format")]
    [InlineData("version", "is damaged")]
    public void StoredKit_IsReadByTheTool_WhichSaysWhyItCannotRunIt(string version, string refusal)
    {
        const string Id = "0123456789ab";
        var jobs = new LogFolder(_jobs.Path);
        jobs.CreateFolderOf(Id);
        string fixture = File.ReadAllText(
            Path.Combine(TestEnvironment.RepositoryRoot, "tests/Cluster/Debugging/Fixtures/replay-program-v1.json")
        );
        using (ZipArchive zip = ZipFile.Open(KitShelf.PathOf(jobs, Id), ZipArchiveMode.Create))
        {
            using Stream entry = zip.CreateEntry("program.json").Open();
            entry.Write(Encoding.UTF8.GetBytes(fixture.Replace("\"version\": 1", version)));
        }

        (int code, _, string errors) = ChildProcess.Run(
            ChildProcess.Dryad("replay", Id, "s1.v7"),
            new Dictionary<string, string> { ["DRYADNET_JOBS"] = _jobs.Path }
        );
        Assert.Equal(1, code);
        Assert.Contains(refusal, errors);
    }

    [Fact]
    public void GeneratedCode_CarriesItsSourceInItsSymbols()
    {
        string source = "internal static class Sample { public static int Next(int n) => n + 1; }" + new string(' ', 1000);
        using var file = new PEReader(new MemoryStream(VertexCompiler.Compile(source, []).Image.ToArray()));
        using MetadataReaderProvider provider = file.ReadEmbeddedPortablePdbDebugDirectoryData(
            file.ReadDebugDirectory().Single(entry => entry.Type == DebugDirectoryEntryType.EmbeddedPortablePdb)
        );
        MetadataReader symbols = provider.GetMetadataReader();
        DocumentHandle document = symbols
            .MethodDebugInformation.Select(method => symbols.GetMethodDebugInformation(method).Document)
            .Single(handle => !handle.IsNil && symbols.GetString(symbols.GetDocument(handle).Name) == "DryadNet.Generated.cs");

        // The text's length, and then the text, deflated.
        BlobHandle embedded = symbols.GetCustomDebugInformation(symbols.GetCustomDebugInformation(document).Single()).Value;
        using var text = new StreamReader(
            new DeflateStream(new MemoryStream(symbols.GetBlobBytes(embedded)[4..]), CompressionMode.Decompress)
        );
        Assert.Equal(source, text.ReadToEnd());
    }

    private static IEnumerable<int> Naturals()
    {
        for (int n = 0; ; n++)
        {
            yield return n;
        }
    }

    private static int FirstOf(IEnumerable<int> numbers) => numbers.First();

    private void AssertNotKept(string why, Func<long> query)
    {
        DryadJobException error = Assert.Throws<DryadJobException>(() => query());
        Assert.IsType<DivideByZeroException>(error.InnerException);
        Assert.Contains(why, error.Message.Split("\nThe vertex cannot be replayed: ")[1]);
        Assert.Empty(Directory.GetFiles(_jobs.Path, "replay*", SearchOption.AllDirectories));
    }
}
