using DryadNet.Storage.Csv;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public abstract partial class OutputTests
{
    [Fact]
    public void PartitionOfAnotherToolsFolder_IsOldOrNewAtEachStepOfItsCommit()
    {
        string folder = Root + "out/";
        void Add(int day) => Store.PutIfAbsent($"{folder}day={day}/data_0.csv", "text\nold\n"u8.ToArray());
        string Texts() => string.Join(' ', ReadAll<Daily>(new CsvSource<Daily>(folder, new())).Select(row => row.Text));
        Array.ForEach([1, 2], Add);
        var seen = new List<string>();
        CommitSteps.Observer.Value = step => seen.Add($"{step}: {Texts()}");
        var options = new WriteOptions
        {
            PartitionBy = ["Day"],
            Partition = new Dictionary<string, object> { ["Day"] = 2 },
        };
        WriteAll<Daily>(new CsvSink(folder, new(), options, typeof(Daily)), [new Daily(2, "new")]);
        Assert.Equal(
            ["prepared: old old", "claimed: old old", "unmarked: old old", "published: old old", "committed: old new", "swept: old new"],
            seen
        );

        // The same bytes under the same name are a new file.
        Add(2);
        Assert.Equal("old old new", Texts());
    }
}
