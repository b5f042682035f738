using Azure.Storage.Blobs.Models;

namespace DryadNet.Storage;

/// <summary>Sends a file as uncommitted blocks of the blob that it is to become, which nobody sees until it is published.</summary>
/// <param name="path">Where it goes.</param>
/// <param name="staging">The staging folder.</param>
/// <param name="isPiece">Whether it is published as soon as it is finished.</param>
internal sealed class AzureUpload(AzurePath path, string staging, bool isPiece) : UploadInParts(Uris.Parent(staging))
{
    // A blob has at most 50,000 blocks. Doubling their size after each 8,000 makes room for 4 TB.
    private const int FirstBlockBytes = 8 << 20;
    private const int BlocksOfOneSize = 8000;

    private BlockNames _names = new(Guid.NewGuid().ToString("N"), BlockNames.UsualBytes);
    private int _blocks;

    protected override int PartLimit => FirstBlockBytes << (_blocks / BlocksOfOneSize);

    protected override StagedFile Complete()
    {
        var file = new StagedFile(path.Uri, 0, Length);
        if (isPiece && _blocks == 0)
        {
            path.Put(Gathered.ToArray());
            return file;
        }

        if (Length > 0)
        {
            SendGathered();
        }

        if (isPiece)
        {
            return path.PutBlocks(_names.Mark, _names.First(_blocks), condition: null) ? file : throw StagedBlocks.Discarded(path);
        }

        string note = $"{staging}upload-{_names.Mark}";
        return file with { Receipt = StagedBlocks.Receipt(_names, _blocks, note, path.Other(note).Put([])!) };
    }

    protected override void Send(ArraySegment<byte> part)
    {
        try
        {
            Stage(part);
        }
        catch (IOException e) when (_blocks == 0 && AzureErrors.Code(e) == "InvalidBlobOrBlock")
        {
            // All blocks of a blob must have names of one length, and another tool has chosen it.
            BlockList others = path.Call((blob, stop) => blob.GetBlockList(BlockListTypes.All, cancellationToken: stop).Value);
            int bytes = others
                .UncommittedBlocks.Concat(others.CommittedBlocks)
                .Select(block => Convert.FromBase64String(block.Name).Length)
                .FirstOrDefault();
            _names =
                bytes >= BlockNames.FewestBytes
                    ? _names with
                    {
                        Bytes = bytes,
                    }
                    : throw new DryadException(
                        $"Cannot write '{path.Uri}' beside the blocks that another tool left there. Delete the blob.",
                        e
                    );
            Stage(part);
        }

        _blocks++;
    }

    private void Stage(ArraySegment<byte> part) =>
        path.Call(
            (blob, stop) => blob.StageBlock(_names[_blocks], new MemoryStream(part.Array!, part.Offset, part.Count), options: null, stop)
        );
}
