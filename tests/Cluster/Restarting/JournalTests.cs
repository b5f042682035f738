using DryadNet.Protocol;

namespace DryadNet.Cluster.Tests;

public sealed class JournalTests : IDisposable
{
    private static readonly string[] Records = ["first", "second", "third"];

    private readonly TempFolder _folder = new();
    private readonly ListLogger _log = new();
    private readonly byte[] _sound;

    public JournalTests()
    {
        using (Journal journal = Open())
        {
            journal.Create("file", Records[0]);
            Array.ForEach(Records[1..], record => journal.Append("file", record));
        }

        _sound = File.ReadAllBytes(_folder["file"]);
    }

    public void Dispose()
    {
        _folder.Dispose();
        _log.Dispose();
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void FileCutOrZeroedFromAnyByte_KeepsItsWholeRecords(bool isZeroed)
    {
        int[] ends = [.. Records.Select((_, i) => _sound.Length - Records[(i + 1)..].Sum(record => 17 + record.Length))];
        for (int length = 0; length <= _sound.Length; length++)
        {
            File.WriteAllBytes(_folder["file"], [.. _sound[..length], .. new byte[isZeroed ? _sound.Length - length : 0]]);
            JournalContents contents = JournalFormat.Read(_folder["file"]);

            Assert.False(contents.IsDamaged);
            Assert.Equal(Records[..ends.Count(end => end <= length)], Texts(contents));
        }
    }

    [Fact]
    public void AnyChangedByte_IsFoundAsDamage_OrAsANewerVersion()
    {
        for (int place = 0; place < _sound.Length; place++)
        {
            byte[] bytes = [.. _sound];
            bytes[place] ^= 2;
            File.WriteAllBytes(_folder["file"], bytes);

            if (place is >= 8 and < 12)
            {
                Assert.Contains("reads version 1", Assert.Throws<DryadException>(() => JournalFormat.Read(_folder["file"])).Message);
            }
            else
            {
                Assert.True(JournalFormat.Read(_folder["file"]).IsDamaged, $"Byte {place}");
            }
        }
    }

    [Fact]
    public void RecordAppendedAfterATornOne_IsRead()
    {
        File.WriteAllBytes(_folder["file"], _sound[..^2]);
        using (Journal journal = Open())
        {
            journal.Read();
            journal.Append("file", "fourth");
        }

        Assert.Equal(["first", "second", "fourth"], Texts(JournalFormat.Read(_folder["file"])));
    }

    [Theory]
    [InlineData("file.bak")]
    [InlineData("file~")]
    [InlineData(".nfs0001")]
    public void CopyOfAFile_IsLeftAlone(string name)
    {
        File.WriteAllBytes(_folder[name], _sound[..^2]);
        using Journal journal = Open();

        Assert.Equal(["file"], journal.Read().Keys);
        Assert.Equal(_sound[..^2], File.ReadAllBytes(_folder[name]));
    }

    [Fact]
    public async Task FileThatCannotBeWritten_IsGivenUp_AndTheOthersGoOn()
    {
        using Journal journal = Open();
        journal.Create("broken", "first");
        await journal.SyncAsync();
        File.Delete(_folder["broken"]);

        journal.Append("broken", "second");
        journal.Append("broken", "third");
        journal.Create("other", "first");
        await journal.SyncAsync();

        Assert.Contains("may not survive a restart", Assert.Single(_log.Lines));
        Assert.Equal(["file", "other"], _folder.Files());
    }

    private static IEnumerable<string> Texts(JournalContents contents) =>
        contents.Records.Select(record => WireFormat.Read<string>(record));

    private Journal Open() => new(_folder.Path, "schema", _log);
}
