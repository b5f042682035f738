using System.Text;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class FileSourceTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("", "B.txt a.log a.txt d/c.txt d/e/f.txt")]
    [InlineData("d", "d/c.txt d/e/f.txt")]
    [InlineData("*.txt", "B.txt a.txt")]
    [InlineData("**/*.txt", "B.txt a.txt d/c.txt d/e/f.txt")]
    [InlineData("**.txt", "B.txt a.txt d/c.txt d/e/f.txt")]
    [InlineData("d/**", "d/c.txt d/e/f.txt")]
    [InlineData("*/", "d/c.txt d/e/f.txt")]
    [InlineData("*/e/*", "d/e/f.txt")]
    [InlineData("a*t*t", "a.txt")]
    [InlineData("_skip.txt", "_skip.txt")]
    [InlineData("_*.txt", "_skip.txt")]
    [InlineData(".hidden/", ".hidden/g.txt")]
    public void FoldersAndGlobs_ListInOrdinalOrder_AndSkipHiddenNames(string uri, string expected)
    {
        foreach (string name in new[] { "a.txt", "B.txt", "a.log", "_skip.txt", ".hidden/g.txt", "d/c.txt", "d/e/f.txt", "d/_tmp/h.txt" })
        {
            _folder.Write(name, name);
        }

        Assert.Equal(expected.Split(' '), Lines(_folder[uri]));
    }

    [Theory]
    [InlineData("missing.txt")]
    [InlineData("missing/")]
    [InlineData("*.csv")]
    [InlineData("a.txt/")]
    public void NothingMatches_IsAnErrorThatNamesThePath(string uri)
    {
        _folder.Write("a.txt", "a");
        Assert.Contains($"No file matches '{_folder[uri]}'", Assert.Throws<DryadException>(() => Lines(_folder[uri])).Message);
    }

    [Fact]
    public void Uris_AreMadeAbsoluteWhenTheSourceIsMade()
    {
        string path = _folder.Write("a b#%.txt", "a");
        Assert.Equal(path, new LinesSource(Path.GetRelativePath(".", path), null).Uri);
        Assert.Equal(path, new LinesSource(new Uri(path).AbsoluteUri, null).Uri);
        Assert.Equal(["a"], Lines($"file://{_folder.Path}/*.txt"));
        Assert.Equal(new LinesSource(path, null), new LinesSource(path, Encoding.UTF8));
        Assert.Contains("no store for hdfs://", Assert.Throws<DryadPlanException>(() => new LinesSource("hdfs://host/a", null)).Message);
        Assert.Throws<DryadPlanException>(() => new LinesSource("s3:///key", null));
    }

    [Fact]
    public void Links_AreFollowed_ButNotInCircles()
    {
        File.CreateSymbolicLink(_folder["link.txt"], _folder.Write("_real.txt", "longer than the name of the link" + new string('x', 200)));
        Directory.CreateSymbolicLink(_folder["loop"], _folder.Path);
        Assert.Equal(File.ReadAllLines(_folder["_real.txt"]), Lines(_folder.Path));
    }

    [Fact]
    public void Splits_PackSmallFilesAndCutLargeOnes_UnlessWholeFilesAreAsked()
    {
        for (int i = 0; i < 20; i++)
        {
            _folder.Write($"small{i:D2}", "x\n");
        }

        _folder.Write("tall", string.Concat(Enumerable.Repeat("123456789\n", 400_000)));
        var source = new LinesSource(_folder.Path, null);
        using var job = new StorageJob(slots: 2);
        Assert.InRange(job.List(source).Count, 8, 9);
        IReadOnlyList<Split> whole = source.List(Everything(source) with { WholeFiles = true }, job.Attempt());
        Assert.Equal([.. Enumerable.Repeat(1, 20), 400_000], job.Read<string>(source, whole).Select(lines => lines.Count));
    }

    [Theory]
    [InlineData("one\nTWO\n")]
    [InlineData("one\n")]
    [InlineData("ONE\ntwo\nthree\n")]
    [InlineData(null)]
    public void FileThatChanges_FailsTheRead(string? replacement)
    {
        var source = new LinesSource(_folder.Write("a.txt", "one\ntwo\n"), null);
        File.SetLastWriteTimeUtc(source.Uri, DateTime.UtcNow.AddMinutes(-1));
        using var job = new StorageJob();
        IReadOnlyList<Split> splits = job.List(source);
        using SplitReader reader = source.Open(splits[0], Everything(source), job.Attempt());
        Assert.Equal(2, reader.Read());
        File.Delete(source.Uri);
        if (replacement is not null)
        {
            _folder.Write("a.txt", replacement);
        }

        Assert.Contains("changed while the job was reading it", Assert.Throws<DryadException>(() => reader.Read()).Message);
        Assert.Contains(
            "changed while the job was reading it",
            Assert.Throws<DryadException>(() => job.Read<string>(source, splits)).Message
        );
    }

    [Fact]
    public void FileThatGrows_IsReadToItsLengthAtTheStart()
    {
        var source = new LinesSource(_folder.Write("a.txt", new string('x', 9000) + "\ntw"), null);
        using var job = new StorageJob();
        IReadOnlyList<Split> splits = job.List(source);
        File.AppendAllText(source.Uri, "o\nthree\n");
        Assert.Equal([new string('x', 9000), "tw"], job.Read<string>(source, splits)[0]);
    }

    [Fact]
    public void ReadFiles_GivesEachFile_Decompressed()
    {
        _folder.Write("a.txt", "one\n");
        _folder.Write("empty", "");
        WriteLines(_folder["b.gz"], WriteMode.Replace, ["two"]);
        List<DryadFile> files = ReadAll<DryadFile>(new FilesSource(_folder.Path), 1);
        Assert.Equal([_folder["a.txt"], _folder["b.gz"], _folder["empty"]], files.Select(file => file.Uri));
        Assert.Equal(files.Select(file => new FileInfo(file.Uri).Length), files.Select(file => file.Length));
        Assert.Equal(["one\n", "two\n", ""], files.Select(Text));
        _folder.Write("a.txt", "changed");
        Assert.Contains("changed while", Assert.Throws<DryadException>(() => Text(files[0])).Message);

        static string Text(DryadFile file)
        {
            using var reader = new StreamReader(file.OpenRead());
            return reader.ReadToEnd();
        }
    }

    [Theory]
    [InlineData("a/b=c:d%20 é+", "k=a%2Fb%3Dc%3Ad%2520 é+")]
    [InlineData(null, "k=__HIVE_DEFAULT_PARTITION__")]
    [InlineData("__HIVE_DEFAULT_PARTITION__", "k=%5F_HIVE_DEFAULT_PARTITION__")]
    [InlineData("", "k=")]
    [InlineData("../..\n", "k=..%2F..%0A")]
    public void FolderValues_AreEscapedAsHiveDoes_AndReadBack(string? value, string folder)
    {
        Assert.Equal(folder, new FolderValue("k", value).ToString());
        Assert.Equal([new FolderValue("year", "2025"), new FolderValue("k", value)], FolderValue.Of($"/data/year=2025/{folder}/x=y.csv"));
    }

    [Theory]
    [InlineData(-5, 0, null, 1)]
    [InlineData(-5, 100, null, 1)]
    [InlineData(7, 3, 5, 5)]
    [InlineData(long.MaxValue - 99_999, 100_000, null, 8)]
    public void Range_IsCutIntoConsecutivePartitions(long start, int count, int? partitions, int expectedSplits)
    {
        var source = new RangeSource(start, count, partitions);
        using var job = new StorageJob();
        Assert.Equal(expectedSplits, job.List(source).Count);
        Assert.Equal(Enumerable.Range(0, count).Select(i => start + i), ReadAll<long>(source));
    }

    [Fact]
    public void HugeRange_HasBoundedSplits_AndSamplesEvenly()
    {
        var source = new RangeSource(0, long.MaxValue, null);
        using var job = new StorageJob();
        IReadOnlyList<Split> splits = job.List(source);
        Assert.InRange(splits.Count, 1000, RangeSource.MostPartitions);
        Assert.True(splits.Sum(split => split.Bytes) > 0);
        List<long> sample = job.Read<long>(source, source.Sample(splits[0], 100))[0];
        Assert.InRange(sample.Count, 99, 101);
        Assert.InRange(sample[^1], long.MaxValue / splits.Count / 100 * 97, long.MaxValue / splits.Count);
    }
}
