using System.Diagnostics;
using System.Runtime.Versioning;

namespace DryadNet.Cluster.Tests;

/// <summary>How many spill files are open, who can read them, and when their space comes back.</summary>
[SupportedOSPlatform("linux")]
public sealed class SpillFileTests : IDisposable
{
    private const UnixFileMode ReadWrite = UnixFileMode.UserRead | UnixFileMode.UserWrite;

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context;

    public SpillFileTests()
    {
        Assert.SkipUnless(OperatingSystem.IsLinux(), "Open files are found in /proc.");
        _context = DryadContext.Local(
            new()
            {
                MemoryBytes = 256 << 10,
                Parallelism = 2,
                ScratchDirectory = Scratch,
            }
        );
    }

    private string Scratch => _folder["scratch"];

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void DroppedEnumerators_AreClosedWithTheirContext_AndDoNotEndEarlyInSilence()
    {
        IQueryable<long> sorted = _context.Range(0, 100_000).OrderBy(n => -n);
        IEnumerator<long>[] dropped = [.. Enumerable.Range(0, 12).Select(_ => sorted.GetEnumerator())];
        Assert.All(dropped, rows => Assert.True(rows.MoveNext()));
        Assert.NotEmpty(OpenFiles());

        _context.Dispose();

        Assert.Empty(OpenFiles());
        Assert.Throws<OperationCanceledException>(() =>
        {
            while (dropped[0].MoveNext()) { }
        });
    }

    [Fact]
    public void TablesThatShareAFile_GiveBackTheirSpaceOneByOne()
    {
        DryadTable<long>[] tables = [.. Enumerable.Range(0, 20).Select(i => _context.Range(i, 125_000, 1).Materialize())];
        string file = Assert.Single(OpenFiles());
        Assert.InRange(BytesOnDisk(file), 20_000_000, 21_000_000);

        Array.ForEach([.. tables[..7], .. tables[8..]], table => table.Dispose());

        Assert.InRange(BytesOnDisk(file), 1_000_000, 1_100_000);
        Assert.Equal(Enumerable.Range(7, 125_000).Select(n => (long)n), tables[7]);
        tables[7].Dispose();
        Assert.Empty(OpenFiles());
    }

    [Fact]
    public void SpillFilesAndANewScratchFolder_AreTheOwnersAlone()
    {
        using DryadTable<long> table = _context.Range(0, 125_000, 1).Materialize();

        Assert.Equal("600\n", Stat("%a", Assert.Single(OpenFiles())));
        Assert.Equal(ReadWrite | UnixFileMode.UserExecute, File.GetUnixFileMode(Scratch));
    }

    [Fact]
    public void ThreeHundredSpilledTables_NeedUnder256OpenFiles() => Assert.Equal("exact\n", WithFewFiles("tables"));

    [Fact]
    public void ProcessWithNoFileLeft_LivesOn_AndIsToldTheCause()
    {
        string[] lines = WithFewFiles("starved").TrimEnd().Split('\n');

        Assert.Equal(5, lines.Length);
        Assert.All(lines[1..4], line => Assert.Contains("open files", line));
        Assert.Equal("500000 rows.", lines[4]);
    }

    private static string Stat(string format, string file) => Processes.Succeed(new ProcessStartInfo("stat", ["-L", "-c", format, file]));

    private static long BytesOnDisk(string file) => 512 * long.Parse(Stat("%b", file));

    private string WithFewFiles(string scene) =>
        ChildProcess.Succeed(["sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh", .. ChildProcess.Client(scene, Scratch)]);

    private string[] OpenFiles() =>
        Array.FindAll(
            Directory.GetFileSystemEntries($"/proc/{Environment.ProcessId}/fd"),
            link => new FileInfo(link).LinkTarget?.StartsWith(Scratch) == true
        );
}
