using System.Globalization;
using System.Text;

namespace DryadNet.Storage;

/// <summary>
/// A finished <see cref="AzureUpload"/>. Azure cannot take back uncommitted blocks, so an empty note in the staging folder stands for the
/// right to publish them. Publishing and withdrawing each first replace the note by a conditional write, which only one of them wins.
/// </summary>
internal sealed class StagedBlocks
{
    private const string Withdrawn = "withdrawn";

    // A note that claims the right holds the condition, so that whoever settles an interrupted commit can complete it.
    private const string Always = "always";
    private const string IfVersion = "if ";

    private readonly AzurePath _destination;
    private readonly AzurePath _note;
    private readonly Precondition _unclaimed;
    private readonly BlockNames _names;
    private readonly int _blocks;

    public StagedBlocks(StagedFile file, string destination)
    {
        string[] receipt = file.Receipt!.Split('\n', 5);
        _destination = new AzurePath(destination);
        _names = new BlockNames(receipt[0], int.Parse(receipt[1], CultureInfo.InvariantCulture));
        (_blocks, _unclaimed, _note) = (
            int.Parse(receipt[2], CultureInfo.InvariantCulture),
            new(receipt[3]),
            _destination.Other(receipt[4])
        );
    }

    private bool IsPublished => _destination.VersionMarked(_names.Mark) is not null;

    public static string Receipt(BlockNames names, int blocks, string note, string noteVersion) =>
        FormattableString.Invariant($"{names.Mark}\n{names.Bytes}\n{blocks}\n{noteVersion}\n{note}");

    /// <summary>Committing any list of a blob's blocks discards all others.</summary>
    public static DryadException Discarded(AzurePath path) =>
        new($"Another job wrote '{path.Uri}' while this one was running, so this output was discarded. Run the job again to write it.");

    /// <summary>Doing so twice is harmless. Returns false if the condition does not hold.</summary>
    public bool Publish(Precondition? condition)
    {
        bool isFirst = TryClaim(condition is null ? Always : IfVersion + condition.Version);
        if (!isFirst && IsPublished)
        {
            return true;
        }

        if (!isFirst && ReadNote() is null or Withdrawn)
        {
            throw new DryadException($"The job has ended, so '{_destination.Uri}' is left as it was.");
        }

        if (TryCommit(condition))
        {
            return true;
        }

        if (isFirst)
        {
            _note.Put(Encoding.UTF8.GetBytes(Withdrawn));
        }

        return condition is null ? throw Discarded(_destination) : false;
    }

    /// <summary>Makes sure that it is not published later, and says whether it has been.</summary>
    public CommitState Settle()
    {
        string? note = TryClaim(Withdrawn) ? Withdrawn : ReadNote();

        // A list of no blocks stays valid for good, and sending it again would empty what another job has written since.
        bool canComplete = note is not (null or Withdrawn) && _blocks > 0;

        // Blocks that were claimed and are gone may have been published and then replaced.
        return IsPublished || (canComplete && TryCommit(ConditionIn(note!))) ? CommitState.Committed
            : note == Withdrawn ? CommitState.NotCommitted
            : CommitState.Unknown;
    }

    private static Precondition? ConditionIn(string note) =>
        note == Always ? null : new Precondition(note == IfVersion ? null : note[IfVersion.Length..]);

    private bool TryCommit(Precondition? condition) => _destination.PutBlocks(_names.Mark, _names.First(_blocks), condition);

    private bool TryClaim(string text) => _note.Put(Encoding.UTF8.GetBytes(text), _unclaimed) is not null;

    private string? ReadNote() => FileSystem.For(_note.Uri).ReadAll(_note.Uri) is { } note ? Encoding.UTF8.GetString(note.Bytes) : null;
}
