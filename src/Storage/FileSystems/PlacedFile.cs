using System.Globalization;

namespace DryadNet.Storage;

/// <summary>
/// A staged file that many attempts write at once, each at its own offsets, so that it becomes the output without a copy. They may be in
/// different processes of one machine.
/// </summary>
/// <remarks>
/// An attempt writes only a range that it has claimed, and a claim is an empty file whose name is the range. The attempt first makes its
/// claim and then looks for others that overlap it, so of two that collide at least one notices. That one stages pieces of its own. No
/// byte is therefore written twice: not by a retry, a speculative copy, or an attempt whose recomputed input is numbered differently.
/// </remarks>
internal sealed class PlacedFile(string folder)
{
    private const string ClaimPrefix = "claim-";

    /// <summary>File systems that only one machine can mount. Machines that share one cannot all be trusted to write one file at once.</summary>
    private static readonly string[] OfOneMachine =
    [
        .. "ext2 ext3 ext4 xfs btrfs zfs f2fs tmpfs overlay overlayfs apfs hfs ntfs refs".Split(' '),
    ];

    private readonly Lazy<bool> _isOfOneMachine = new(() =>
        !folder.StartsWith("//", StringComparison.Ordinal)
        && new DriveInfo(folder) is { DriveType: not DriveType.Network } drive
        && OfOneMachine.Contains(drive.DriveFormat, StringComparer.OrdinalIgnoreCase)
    );

    private volatile bool _isWrittenHere;

    public string Path { get; } = $"{folder}placed";

    /// <summary>Whether several processes can write it.</summary>
    public bool CanBeShared => _isOfOneMachine.Value;

    /// <summary>Whether the caller may write these bytes. If so, nobody else ever may.</summary>
    public bool TryClaim(long start, long end)
    {
        string claim = ClaimOf(start, end);
        try
        {
            File.OpenHandle(claim, FileMode.CreateNew, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete).Dispose();
        }
        catch (IOException) when (File.Exists(claim))
        {
            return false;
        }

        _isWrittenHere = true;
        return IsAlone(start, end);
    }

    /// <summary>
    /// Claims all that lies past the file's last byte, so that an attempt which lost and still runs cannot write to the published file.
    /// False if one has claimed some of it. A commit that runs again may repeat this.
    /// </summary>
    public bool TryEndAt(long length)
    {
        // A worker that mounts the folder from another machine could not flush what was written there.
        if (!_isWrittenHere && !CanBeShared)
        {
            return false;
        }

        File.WriteAllBytes(ClaimOf(length, long.MaxValue), []);
        return IsAlone(length, long.MaxValue);
    }

    private string ClaimOf(long start, long end) => FormattableString.Invariant($"{folder}{ClaimPrefix}{start}-{end}");

    private bool IsAlone(long start, long end) =>
        !Directory
            .EnumerateFiles(folder, ClaimPrefix + "*")
            .Select(claim => Array.ConvertAll(claim.Split('-')[^2..], bound => long.Parse(bound, CultureInfo.InvariantCulture)))
            .Any(other => (other[0], other[1]) != (start, end) && Math.Max(start, other[0]) < Math.Min(end, other[1]));
}
