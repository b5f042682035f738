using System.Text;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class LineReaderTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("")]
    [InlineData("\uFEFF")]
    [InlineData("\n")]
    [InlineData("\r\r\n\n\r")]
    [InlineData("\uFEFFone\r\nzwölf €\r\n\r\n😀 a line that is longer than most splits\rlast")]
    [InlineData("a\n\uFEFFb\n\0\u0085\u2028\n")]
    public void CuttingAtEveryOffset_GivesEachLineOnceWithItsNumber(string text)
    {
        string path = _folder.Write("a.txt", text);
        Sourced<string>[] expected = [.. File.ReadLines(path).Select((line, i) => new Sourced<string>(line, path, i + 1))];
        var source = (DataSource)new LinesSource(path, null).WithSource<string>();
        InputFile file = FileListing.List(path)[0];
        using var job = new StorageJob();
        for (int offset = 1; offset < file.Length; offset++)
        {
            Split[] halves = [new FileSplit([new(file, 0, offset)]), new FileSplit([new(file, offset, file.Length)])];
            Assert.Equal(expected, job.Read<Sourced<string>>(source, halves).SelectMany(half => half));
        }

        Assert.All([1, 2, 3, 1000], bytes => Assert.Equal(expected, ReadAll<Sourced<string>>(source, bytes)));
    }

    [Theory]
    [InlineData(1, 3)]
    [InlineData(2, 100)]
    [InlineData(3, 300_000)]
    public void RandomTextLargerThanTheBuffer_IsReadAsFileReadLinesReadsIt(int seed, int meanLineLength)
    {
        var random = new Random(seed);
        string[] letters = ["a", "b", " ", "é", "€", "😀"],
            ends = ["\n", "\r\n", "\r"];
        var text = new StringBuilder();
        while (text.Length < 1_000_000)
        {
            text.Append(random.Next(meanLineLength) == 0 ? ends[random.Next(3)] : letters[random.Next(6)]);
        }

        string path = _folder.Write("a.txt", text.ToString());
        Sourced<string>[] expected = [.. File.ReadLines(path).Select((line, i) => new Sourced<string>(line, path, i + 1))];
        Assert.Equal(expected.Select(line => line.Value), Lines(path, 1 << 30));
        Assert.Equal(expected, ReadAll<Sourced<string>>((DataSource)new LinesSource(path, null).WithSource<string>(), 70_001));
    }

    [Fact]
    public void CarriageReturnAtTheEndOfTheBuffer_StaysWithItsLineFeed()
    {
        for (int length = (256 << 10) - 132; length < (256 << 10) - 125; length++)
        {
            string line = new('x', length);
            Assert.Equal([line, "y"], Lines(_folder.Write("a.txt", line + "\r\ny"), 1 << 30));
        }
    }

    [Theory]
    [InlineData("utf-16")]
    [InlineData("utf-16BE")]
    [InlineData("utf-32")]
    [InlineData("utf-32BE")]
    [InlineData("utf-8")]
    public void Bom_ChoosesTheEncodingWhateverTheOption(string name)
    {
        string[] lines = [.. Enumerable.Range(0, 5000).Select(i => $"{i} ਊ😀é")];
        File.WriteAllLines(_folder["a.txt"], lines, Encoding.GetEncoding(name));
        Assert.Equal(lines, Lines(_folder["a.txt"], 1000));
        Assert.Equal(lines, ReadAll<string>(new LinesSource(_folder["a.txt"], Encoding.Latin1), 1000));
    }

    [Theory]
    [InlineData(1252, "€ café", true)]
    [InlineData(932, "表示", false)]
    [InlineData(1200, "ਊ é", false)]
    public void EncodingOption_ReadsFilesWithNoBom(int codePage, string word, bool isCut)
    {
        Encoding encoding = TextInput.EncodingOf(codePage);
        string[] lines = [.. Enumerable.Range(0, 3000).Select(i => $"{i} {word}")];
        File.WriteAllBytes(_folder["a.txt"], encoding.GetBytes(string.Join("\r\n", lines)));
        var source = new LinesSource(_folder["a.txt"], encoding);
        using var job = new StorageJob(5000);
        Assert.Equal(isCut, job.List(source).Count > 1);
        Assert.Equal(lines, ReadAll<string>(source, 5000));
    }

    [Fact]
    public void InvalidBytes_FailWithFileOffsetLineAndOption_AfterTheLinesBefore()
    {
        File.WriteAllBytes(_folder["a.txt"], [.. "one\ntwo\ncaf"u8, 0xE9, .. "\nfour\n"u8]);
        var source = new LinesSource(_folder["a.txt"], null);
        using var job = new StorageJob();
        using SplitReader reader = source.Open(job.List(source)[0], Everything(source), job.Attempt());
        Assert.Equal(2, reader.Read());
        Assert.Equal($"{_folder["a.txt"]}, line 2", reader.Locate(1));
        string message = Assert.Throws<DryadException>(() => reader.Read()).Message;
        Assert.Contains($"'{_folder["a.txt"]}' is not valid UTF-8 at byte offset 11, on line 3. Set the Encoding option", message);
        Assert.Equal(message, Assert.Throws<DryadException>(() => Lines(_folder["a.txt"], 3)).Message);
    }

    [Fact]
    public void InvalidBytesInAnotherEncoding_FailWithTheOffset()
    {
        File.WriteAllBytes(_folder["a.txt"], [.. "one\ncaf"u8, 0xE9]);
        var source = new LinesSource(_folder["a.txt"], Encoding.ASCII);
        Assert.Contains("not valid us-ascii at byte offset 7", Assert.Throws<DryadException>(() => ReadAll<string>(source)).Message);
    }

    [Fact]
    public void LinePastTheLimit_IsRefused()
    {
        using (FileStream sparse = File.Create(_folder["a.txt"]))
        {
            sparse.Write("short\n"u8);
            sparse.SetLength(1L << 30);
        }

        Assert.Contains(
            $"Line 2 of '{_folder["a.txt"]}' is longer than 128 MB",
            Assert.Throws<DryadException>(() => Lines(_folder["a.txt"])).Message
        );
    }

    [Fact]
    public void Sample_SpreadsWholeLinesOverTheSplit()
    {
        File.WriteAllLines(_folder["a.txt"], Enumerable.Range(0, 100_000).Select(i => i.ToString("D60")));
        var source = new LinesSource(_folder["a.txt"], null);
        using var job = new StorageJob(1 << 30);
        string[] sample = [.. job.Read<string>(source, source.Sample(job.List(source)[0], 320)).SelectMany(lines => lines)];
        Assert.InRange(sample.Length, 160, 640);
        Assert.All(sample, line => Assert.Equal(60, line.Length));
        Assert.Equal(10, sample.Select(line => int.Parse(line) / 10_000).Distinct().Count());
    }

    [Fact]
    public void Reading_CountsEachByteOnce_AndAllocatesNothingForARow()
    {
        File.WriteAllLines(_folder["a.txt"], Enumerable.Range(0, 100_000).Select(i => i.ToString()));
        var source = new LinesSource(_folder["a.txt"], null);
        using var job = new StorageJob(50_000);
        Vertex.VertexContext attempt = job.Attempt();
        foreach (Split split in job.List(source))
        {
            using SplitReader reader = source.Open(split, Everything(source), attempt);
            reader.Read();
            long before = GC.GetAllocatedBytesForCurrentThread();
            while (reader.Read() > 0) { }

            Assert.InRange(GC.GetAllocatedBytesForCurrentThread() - before, 0, 1000);
        }

        Assert.Equal(new FileInfo(_folder["a.txt"]).Length, attempt.BytesRead);
    }
}
