using System.Runtime.ExceptionServices;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>The members that the name=value folders on a file's path fill. A column in the file wins over a folder.</summary>
internal sealed class FolderColumns
{
    private const int FilesProbedAtOnce = 16;

    private readonly InputFile _file;
    private readonly Member[] _members;
    private readonly FolderValue?[] _folders;

    public FolderColumns(RecordMap map, InputFile file)
    {
        (_file, _members) = (file, map.Members);
        IReadOnlyList<FolderValue> folders = map.ByPosition ? [] : file.Folders();
        _folders = new FolderValue?[_members.Length];

        // Of several folders that fit a member, the innermost wins. A member's other names count only if its column's name finds none.
        FolderValue[] distinct = [.. folders.Reverse().DistinctBy(folder => folder.Name)];
        string[] names = Array.ConvertAll(distinct, folder => folder.Name);
        Func<Member, string>[] spellings = names.Length == 0 ? [] : [m => m.Column, m => m.Alias ?? m.Name, m => m.Name];
        foreach (Func<Member, string> spelling in spellings)
        {
            foreach ((int member, int found) in ColumnNames.Find(_members.Select(spelling), names).Index())
            {
                _folders[member] ??=
                    found == ColumnNames.Missing || !Types.IsScalar(_members[member].Type) ? null
                    : found >= 0 ? distinct[found]
                    : distinct.First(folder => ColumnNames.Simplify(folder.Name) == ColumnNames.Simplify(spelling(_members[member])));
            }
        }
    }

    public InputFile File => _file;

    /// <summary>
    /// The files that may have rows that meet the conditions. A folder's name rules its files out only for members that they have no
    /// column for, so each is opened to learn its columns, unless DryadNet itself made the folder from the member.
    /// </summary>
    /// <param name="map">The members.</param>
    /// <param name="files">All the files.</param>
    /// <param name="request">The conditions.</param>
    /// <param name="columnsOf">The names of a file's columns, or null if it has none. Several threads call it at once.</param>
    public static IReadOnlyList<InputFile> Prune(
        RecordMap map,
        IReadOnlyList<InputFile> files,
        ScanRequest request,
        Func<InputFile, IReadOnlyList<string>?> columnsOf
    )
    {
        if (request.Conditions.Length == 0)
        {
            return files;
        }

        HashSet<InputFile> skipped = [];
        List<InputFile> doubtful = [];
        foreach (IGrouping<(string, int), InputFile> alike in files.GroupBy(file => (Uris.Parent(file.Uri), file.PartitionFolders)))
        {
            var folders = new FolderColumns(map, alike.First());
            if (!folders.MayMeet(request.Conditions, mayHaveColumn: _ => false))
            {
                skipped.UnionWith(alike);
                doubtful.AddRange(folders.MayMeet(request.Conditions, member => !folders.IsPartitionedBy(member)) ? alike : []);
            }
        }

        if (skipped.Count == 0)
        {
            return files;
        }

        bool[] isKept = new bool[doubtful.Count];
        try
        {
            Parallel.For(
                0,
                doubtful.Count,
                new ParallelOptions { MaxDegreeOfParallelism = FilesProbedAtOnce },
                index => isKept[index] = MayMeetByItsColumns(doubtful[index])
            );
        }
        catch (AggregateException e)
        {
            ExceptionDispatchInfo.Throw(e.InnerExceptions[0]);
        }

        skipped.ExceptWith(doubtful.Where((_, index) => isKept[index]));
        return [.. files.Where(file => !skipped.Contains(file))];

        bool MayMeetByItsColumns(InputFile file)
        {
            try
            {
                int[] found = ColumnNames.Find(map.Members.Select(member => member.Alias ?? member.Column), columnsOf(file) ?? []);
                return new FolderColumns(map, file).MayMeet(request.Conditions, member => found[member] != ColumnNames.Missing);
            }
            catch (DryadException e) when (e.InnerException is null || !FileSystem.IsFailure(e.InnerException))
            {
                // A condition is the way to leave out a folder of malformed files. One that could not be fetched may hold any rows.
                file.CheckUnchanged();
                return false;
            }
        }
    }

    /// <summary>Whether a folder is named for the member. It counts only if the file has no column for it.</summary>
    public bool Fills(int member) => _folders[member] is not null;

    /// <summary>The value of a member that the file has no column for: its folder's, or else its default.</summary>
    public object? Value(int member) =>
        TryGetValue(member, out object? value)
            ? value
            : throw new DryadException(
                $"The folder '{_folders[member]}' on the path of '{_file.Uri}' cannot fill the member {_members[member]}. "
                    + (
                        NullTexts.Usual.Contains(Encoding.UTF8.GetBytes(_folders[member]!.Value ?? ""))
                            ? "It stands for null, so make the member nullable."
                            : "Change the member's type, or rename the folder."
                    )
            );

    /// <summary>The column for a member that the file has none for.</summary>
    public object Column(int member, TextArena arena) => BatchColumn.Constant(_members[member], Value(member), arena);

    /// <summary>Judges a comparison of a member that the file has no column for.</summary>
    public bool MayHold(FieldComparison comparison) =>
        !TryGetValue(comparison.Field, out object? value) || Conditions.MayHoldFor(comparison, value);

    private static object? Parse<T>(byte[] text, InputFile file) =>
        ValueParser.For<T>(null, prefersBase64: file.IsUncheckedPart).TryParse(text, out T value) ? value : null;

    private bool TryGetValue(int member, out object? value)
    {
        Member target = _members[member];
        if (_folders[member] is not { } folder || target.Type == typeof(string))
        {
            value = Fills(member) ? _folders[member]!.Value : target.Default;
            return true;
        }

        byte[] text = Encoding.UTF8.GetBytes(folder.Value ?? "");
        value = text.Length == 0 ? null : Generics.Call<object?>(typeof(FolderColumns), nameof(Parse), [target.ValueType], text, _file);
        bool isMissing = value is null && target.IsOptional && NullTexts.Usual.ContainsTrimmed(text);
        value = isMissing && !target.IsNullable ? target.Default : value;
        return value is not null || isMissing;
    }

    private bool IsPartitionedBy(int member) => _file.Folders().TakeLast(_file.PartitionFolders).Contains(_folders[member]);

    private bool MayMeet(ScanCondition[] conditions, Func<int, bool> mayHaveColumn) =>
        Conditions.MayHold(conditions, each => !Fills(each.Field) || MayHold(each) || mayHaveColumn(each.Field));
}
