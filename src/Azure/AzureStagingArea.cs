namespace DryadNet.Storage;

/// <summary>Staging by <see cref="AzureUpload"/>s. Azure itself discards the blocks that nobody publishes, after a week.</summary>
internal sealed class AzureStagingArea(string folder) : ObjectStagingArea(folder)
{
    public static AzureStagingArea Open(string prefix, string token)
    {
        var own = new AzureStagingArea($"{prefix}{token}/");
        Abandoned(AzureFileSystem.Files(prefix), own.Folder).ToList().ForEach(Remove);
        return own;
    }

    public static void Remove(string folder) =>
        FileSystem.For(folder).Delete(Uris.Parent(folder), AzureFileSystem.Files(folder).Select(item => item.File.Uri));

    public override bool Publish(StagedFile file, string destination, Precondition? condition = null) =>
        new StagedBlocks(file, destination).Publish(condition);

    protected override StagedStream Upload(string path, bool isPiece, long? expectedBytes) =>
        new AzureUpload(new AzurePath(path), Folder, isPiece);
}
