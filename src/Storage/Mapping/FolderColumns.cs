using System.Collections.Concurrent;
using System.Runtime.ExceptionServices;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>The members that the name=value folders on a file's path fill. A column in the file wins over a folder.</summary>
internal sealed class FolderColumns
{
    private const int FoldersProbedAtOnce = 16;

    // Opening every file of a large lake would cost much of what skipping its folders saves.
    private const int MostProbedFiles = 1000;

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

    /// <summary>
    /// The files that may have rows that meet the conditions. A folder's name rules its files out only for members that they have no
    /// column for, which is learnt from all of them or, if there are too many, from its first and last file.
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
        IGrouping<string, InputFile>[] doubtful =
        [
            .. (request.Conditions.Length == 0 ? [] : files)
                .GroupBy(file => Uris.Parent(file.Uri))
                .Where(folder => !new FolderColumns(map, folder.First()).MayMeet(request.Conditions, [])),
        ];
        bool probesAll = doubtful.Sum(folder => folder.Count()) <= MostProbedFiles;
        var skipped = new ConcurrentDictionary<string, bool>();
        try
        {
            Parallel.ForEach(
                doubtful,
                new ParallelOptions { MaxDegreeOfParallelism = FoldersProbedAtOnce },
                folder => skipped[folder.Key] = !Probed(folder).Any(MayMeetByItsColumns)
            );
        }
        catch (AggregateException e)
        {
            ExceptionDispatchInfo.Throw(e.InnerExceptions[0]);
        }

        return doubtful.Length == 0 ? files : [.. files.Where(file => !skipped.GetValueOrDefault(Uris.Parent(file.Uri)))];

        IEnumerable<InputFile> Probed(IEnumerable<InputFile> folder) =>
            probesAll ? folder : new[] { folder.First(), folder.Last() }.Distinct();

        bool MayMeetByItsColumns(InputFile file)
        {
            try
            {
                return new FolderColumns(map, file).MayMeet(request.Conditions, columnsOf(file) ?? []);
            }
            catch (DryadException)
            {
                // A condition is the way to leave out a folder of files that cannot be read.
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

    private static object? Parse<T>(byte[] text) => ValueParser.For<T>(null).TryParse(text, out T value) ? value : null;

    private bool TryGetValue(int member, out object? value)
    {
        Member target = _members[member];
        if (_folders[member] is not { } folder || target.Type == typeof(string))
        {
            value = Fills(member) ? _folders[member]!.Value : target.Default;
            return true;
        }

        byte[] text = Encoding.UTF8.GetBytes(folder.Value ?? "");
        value = text.Length == 0 ? null : Generics.Call<object?>(typeof(FolderColumns), nameof(Parse), [target.ValueType], text);
        return value is not null || (target.IsNullable && NullTexts.Usual.ContainsTrimmed(text));
    }

    private bool MayMeet(ScanCondition[] conditions, IReadOnlyList<string> columns)
    {
        int[] found = ColumnNames.Find(_members.Select(member => member.Alias ?? member.Column), columns);
        return Conditions.MayHold(conditions, each => !Fills(each.Field) || found[each.Field] != ColumnNames.Missing || MayHold(each));
    }
}
