using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// An output of a folder of parts. To commit, it publishes its parts under names of their own, replaces the manifest if that is
/// still the one that the job began with, and then deletes the parts that are no longer listed. Those are chosen before the
/// manifest is replaced: any that were there then and are not listed belong to the past, or to a job that will lose the race.
/// </summary>
internal sealed class FolderOutput(FileSink sink, string token) : PartsOutput(sink, token)
{
    public const string SuccessName = "_SUCCESS";

    // It holds the commit that this job's is based on.
    private const string NoteName = "committing";

    private readonly FolderRules _rules = new(sink);
    private Manifest? _began;
    private string[] _spellings = [];

    public override string BasedOn => _began?.Commit ?? "";

    private string ManifestPath => Folder + Manifest.FileName;

    public override Action Prepare(IReadOnlyList<StagedFiles> parts, VertexContext context)
    {
        Staging.RequireConditionalWrites();
        (Manifest? old, FolderContents contents) = Inspect();
        if (old is not null && Includes(old))
        {
            // An earlier attempt committed. Cleanup does what it left undone.
            return () => { };
        }

        if (parts.Any(part => part.BasedOn != (old?.Commit ?? "")))
        {
            throw LostRace();
        }

        WrittenFile[] files = [.. parts.SelectMany(part => part.Files)];
        FolderClashes.Refuse(Folder, files.Select(file => file.Path));
        Manifest? kept = old is { IsCommitted: true }
            ? _rules.Keep(old, contents, [.. files.Select(file => Uris.Parent(file.Path))])
            : null;
        var manifest = new Manifest(
            Token,
            Sink.Extension,
            Generation(old),
            Sink.FolderNames,
            [.. kept?.Parts ?? [], .. parts.SelectMany((part, i) => part.Files.Select(file => file.InManifest(i)))],
            Sink.Describe(kept, parts.Count),
            _rules.Columns(kept),
            Sink.FolderKinds.Length == 0 ? null : Sink.FolderKinds
        )
        {
            Superseded = _rules.Superseded(contents),
        };
        string? newestPart = old is { Parts: [.., var newest] } ? Folder + newest.Path : null;
        UnlessOvertaken(() => Staging.Seal([.. files.Select(file => file.Staged)], newestPart));
        return () => UnlessOvertaken(() => Commit(old, manifest, files));
    }

    public override CommitState Settle()
    {
        Manifest? now = Manifest.Read(Folder);
        if (now is null || !Includes(now))
        {
            if (!Withdraw())
            {
                return CommitState.Unknown;
            }

            now = ReadNote(NoteName) is { } basedOn ? Overtake(basedOn) : now;
        }

        return now is not null && Includes(now) ? CommitState.Committed : CommitState.NotCommitted;
    }

    public override void Cleanup()
    {
        try
        {
            // Only a commit that was begun and not completed leaves anything outside the staging area.
            if (Settle() != CommitState.Unknown && ReadNote(NoteName) is not null && Manifest.Read(Folder) is { } now)
            {
                Tidy(now);
            }
        }
        finally
        {
            base.Cleanup();
        }
    }

    protected override void Begin()
    {
        (Manifest? old, FolderContents contents) = Inspect();
        (_began, _spellings) = (old, _rules.Adds || Store.IgnoresCase(Folder) ? contents.Spellings(Sink.FolderNames) : []);

        // The staging area of a killed job is about to be removed. Then only the missing mark tells its parts from a user's copies.
        if (old is not null && contents.Unlisted(old).Select(PartNames.Token).Distinct().Any(IsStaging))
        {
            Store.Delete(Folder, [Folder + SuccessName]);
        }
    }

    // Other tools refuse a folder in which day= stands beside Day=.
    protected override string PathOf(string subfolder, int partition, int sequence) =>
        PartNames.Of(
            Store.Storable(
                _spellings.Length == 0
                    ? subfolder
                    : string.Concat(FolderValue.Of(subfolder + "part").Zip(_spellings, (folder, name) => $"{folder with { Name = name }}/"))
            ),
            Generation(_began),
            partition,
            sequence,
            Token,
            Sink.Extension + Compression.Extension(Sink.Compression)
        );

    private bool IsStaging(string token) => Store.HasFolder($"{Folder}{StagingPrefix}{token}/");

    private int Generation(Manifest? old) => old is { IsCommitted: true } && _rules.Adds ? old.Generation + 1 : 0;

    /// <summary>Whether this job wrote the manifest, or one that another job has appended to since.</summary>
    private bool Includes(Manifest manifest) => manifest.Commit == Token || manifest.Parts.Any(part => PartNames.Token(part.Path) == Token);

    /// <summary>The folder's manifest, less the partitions that were dropped, if the mode allows writing there.</summary>
    private (Manifest? Old, FolderContents Contents) Inspect()
    {
        if (Store is LocalFileSystem && File.Exists(Folder.TrimEnd('/')))
        {
            throw new DryadException($"Cannot write the folder '{Folder}', which is a file. Remove it, or write elsewhere.");
        }

        Manifest? old = Manifest.Read(Folder);
        if (
            old is null
            && Sink.Partition is null
            && Store
                .List(Folder, folder => !IsOurs(folder))
                .FirstOrDefault(file => !IsOurs(file.Uri) && !Glob.IsDesktopFile(Uris.Name(file.Uri)))
                is { } foreign
        )
        {
            // A job that commits for the first time may have claimed the folder since.
            old =
                Manifest.Read(Folder)
                ?? throw new DryadException(
                    PartNames.IsPart(Uris.Name(foreign.Uri)) && FolderValue.IsOne(Uris.Name(Folder))
                        ? $"The folder '{Folder}' is a partition of a larger output. Write that output's folder instead, with PartitionBy "
                            + "and the mode ReplacePartitions or Append."
                        : _rules.NotOurs(foreign.Uri[Folder.Length..])
                );
        }

        var contents = new FolderContents(Folder, old);
        if (old is not { IsCommitted: true })
        {
            _rules.CheckUncommitted(old, contents);
        }
        else if (!Includes(old))
        {
            StrayParts.Refuse(Folder, old, contents.Paths);
            old = Sink is { Mode: WriteMode.ErrorIfExists, Partition: null }
                ? throw AlreadyExists(Folder)
                : old.WithoutDropped(Folder, contents.Has);
            _rules.CheckBeforeWriting(old, contents);
        }

        return (old, contents);
    }

    private bool IsOurs(string path) =>
        path.AsSpan(Folder.Length).StartsWith(StagingPrefix) || path.AsSpan(Folder.Length).StartsWith("." + Manifest.FileName);

    /// <summary>
    /// A step can fail because another attempt of the same commit has finished meanwhile, which is no error. This attempt may have
    /// removed the mark that the other one wrote.
    /// </summary>
    private void UnlessOvertaken(Action step)
    {
        try
        {
            step();
        }
        catch (Exception e) when ((e is DryadException || FileSystem.IsFailure(e)) && Manifest.Read(Folder) is { } now && Includes(now))
        {
            Tidy(now);
        }
    }

    private void Commit(Manifest? old, Manifest manifest, WrittenFile[] files)
    {
        string basedOn = old?.Commit ?? "";
        WriteNote(NoteName, basedOn);
        CommitSteps.Reach("prepared");
        if (old is null)
        {
            // The format tells a reader which files of other tools are still data.
            Manifest claim = Sink.Partition is null ? Manifest.Claim : Manifest.Claim with { Format = Sink.Extension };
            Store.WriteAll(ManifestPath, claim.ToBytes(), new Precondition(null));
            CommitSteps.Reach("claimed");
        }

        // A withdrawal that comes after the check will make this version stale.
        Manifest? now = Manifest.Read(Folder);
        if (now is not null && Includes(now))
        {
            // An earlier attempt, which was given up but still ran, has committed since this one looked.
            return;
        }

        CheckNotWithdrawn(NoteName);
        if (now is null || now.Commit != basedOn)
        {
            throw LostRace();
        }

        Store.Delete(Folder, [Folder + SuccessName]);
        CommitSteps.Reach("unmarked");
        foreach (WrittenFile file in files)
        {
            Staging.Publish(file.Staged, Folder + file.Path);
            CommitSteps.Reach("published");
        }

        Store.FlushFolders(Folder, files.Select(file => Folder + file.Path));
        var contents = new FolderContents(Folder, manifest);
        List<string> unlisted = [.. contents.Unlisted(manifest), .. contents.Superseded];

        // A store's client that lost the answer and asked again is refused because of its own write.
        if (
            !Store.WriteAll(ManifestPath, manifest.ToBytes(), new Precondition(now.StoredVersion))
            && Manifest.Read(Folder)?.Commit != Token
        )
        {
            throw LostRace();
        }

        try
        {
            CommitSteps.Reach("committed");
            Finish(manifest, unlisted);
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            // The commit stands. Cleanup tries again, and reports what it cannot remove.
        }
    }

    /// <summary>
    /// Stops a commit that a worker which was given up may still be making, and returns the manifest. That gets another version, over
    /// which the worker's conditional write fails.
    /// </summary>
    private Manifest? Overtake(string basedOn)
    {
        while (Manifest.Read(Folder) is { } now)
        {
            if (
                now.Commit != basedOn
                || (
                    Store.ReadAll(ManifestPath) is { } stored
                    && Store.WriteAll(ManifestPath, [.. stored.Bytes, (byte)'\n'], new Precondition(now.StoredVersion))
                )
            )
            {
                return now;
            }
        }

        return null;
    }

    /// <summary>Deletes the parts that this job published in vain or has replaced, and marks the folder if only listed ones are left.</summary>
    private void Tidy(Manifest now)
    {
        bool isOurs = now.Commit == Token;
        bool isMarked = Store.Find(Folder + SuccessName) is not null;
        if (isOurs && isMarked)
        {
            return;
        }

        try
        {
            var contents = new FolderContents(Folder, now);
            ILookup<bool, string> unlisted = contents
                .Unlisted(now)
                .ToLookup(path => PartNames.Token(path) == Token || (isOurs && !IsLater(path)));
            CommitSteps.Reach("sweeping");
            Store.Delete(Folder, [.. unlisted[true], .. contents.Superseded]);
            if (now.IsCommitted && !isMarked && !unlisted[false].Any())
            {
                Finish(now, []);
            }
        }
        catch (Exception e) when (isOurs && FileSystem.IsFailure(e))
        {
            throw new DryadException(
                $"{Sink} was committed, but the parts that it replaced could not all be removed: {e.Message.TrimEnd('.')}. DryadNet reads only "
                    + $"the new ones. Other tools would read both, so the folder has no {SuccessName} until a later write has removed them.",
                e
            );
        }
    }

    private void Finish(Manifest manifest, IEnumerable<string> unlisted)
    {
        Store.Delete(Folder, unlisted);
        manifest.ForgetSuperseded(Folder);
        CommitSteps.Reach("swept");
        Store.WriteAll(Folder + SuccessName, []);
    }

    /// <summary>
    /// After this job's commit, whether a part may belong to a later job that is committing now, whose staging area still exists.
    /// </summary>
    private bool IsLater(string path) => IsStaging(PartNames.Token(path)) || Manifest.Read(Folder)?.Commit != Token;
}
