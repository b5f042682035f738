using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>Visits what would travel with a value, without recursion, and without looking into parts whose type tells everything.</summary>
internal sealed class ValueWalker
{
    private const string DynamicCode = "a delegate to code that was compiled at run time";

    private readonly Stack<(object Value, MemberPath? Path)> _pending = [];
    private readonly HashSet<object> _seen = new(ReferenceEqualityComparer.Instance);
    private readonly Dictionary<Type, Met> _types = [];
    private readonly Action<object>? _visit;
    private readonly IReadOnlySet<Type>? _wanted;
    private readonly bool _runsSequences;
    private readonly Type _root;

    /// <param name="root">The value to walk.</param>
    /// <param name="runsSequences">Whether to run iterators for their elements, or to judge those by their declared type.</param>
    /// <param name="visit">Is given each object whose type is not closed.</param>
    /// <param name="wanted">Types whose objects it is given even if they are closed.</param>
    public ValueWalker(object root, bool runsSequences, Action<object>? visit = null, IReadOnlySet<Type>? wanted = null)
    {
        (_root, _runsSequences, _visit, _wanted) = (root.GetType(), runsSequences, visit, wanted);
        Push(root, null);
        while (_pending.TryPop(out (object Value, MemberPath? Path) next))
        {
            Visit(next.Value, next.Path);
        }
    }

    /// <summary>The first thing found that is not data, or null.</summary>
    public string? Refusal { get; private set; }

    /// <summary>The types met, and the declared types within their reach.</summary>
    public IEnumerable<Type> Types => _types.Values.SelectMany(entry => entry.Survey.Types);

    public static bool IsDynamic(MethodInfo method) => method.DeclaringType is null || method.Module.Assembly.IsDynamic;

    private bool IsOpen(Type variable) =>
        !TypeSurvey.IsClosedVariable(variable) || _wanted?.Overlaps(TypeSurvey.Of(variable).Types) == true;

    private void Push(object? value, MemberPath? path, Type? declared = null)
    {
        if (value is null)
        {
            return;
        }

        Type type = value.GetType();
        if (!_types.TryGetValue(type, out Met? entry))
        {
            TypeSurvey survey = TypeSurvey.Of(type);
            bool isClosed = survey.IsClosed && _wanted?.Overlaps(survey.Types) != true;
            _types[type] = entry = new Met(
                survey,
                isClosed,
                isClosed ? [] : [.. survey.Shape.Parts.Where(part => IsOpen(part.Type))],
                !isClosed && survey.Shape.ItemType is { } item && IsOpen(item)
            );
        }

        // A struct was boxed just now, so it cannot have been seen.
        if (!entry.IsClosed && (declared is { IsValueType: true } || _seen.Add(value)))
        {
            _pending.Push((value, path));
        }
    }

    private void Visit(object value, MemberPath? path)
    {
        _visit?.Invoke(value);
        (TypeSurvey survey, _, Part[] parts, bool hasOpenItems) = _types[value.GetType()];
        switch (survey.Shape)
        {
            case RefusedShape refused:
                Refuse(path, value.GetType(), refused.Reason);
                return;
            case SurrogateShape when value is TextWriter writer && !ConsoleWriters.Includes(writer):
                Refuse(path, value.GetType(), "a stream");
                return;
            case DelegateShape:
                VisitDelegate((Delegate)value, path);
                return;
            case CustomShape:
            case SequenceShape when !_runsSequences:
                Refusal ??= survey.Refusal;
                return;
        }

        foreach (Part part in parts)
        {
            PushField(part.Type, part.Get!, value, new MemberPath(path, part.Name));
        }

        if (hasOpenItems)
        {
            var itemPath = new MemberPath(path, "[]");
            if (!RefusePointer(survey.Shape.ItemType!, itemPath))
            {
                foreach (object? item in survey.Shape.Items(value))
                {
                    Push(item, itemPath, survey.Shape.ItemType);
                }
            }
        }
    }

    private void PushField(Type type, Func<object, object?> get, object holder, MemberPath path)
    {
        if (!RefusePointer(type, path))
        {
            Push(get(holder), path, type);
        }
    }

    // Pointers cannot be boxed, and are refused even when null.
    private bool RefusePointer(Type type, MemberPath path)
    {
        bool isPointer = type.IsPointer || type.IsFunctionPointer;
        if (isPointer)
        {
            Refuse(path, type, "a pointer");
        }

        return isPointer;
    }

    private void VisitDelegate(Delegate value, MemberPath? path)
    {
        foreach (Delegate single in Delegate.EnumerateInvocationList(value))
        {
            if (IsDynamic(single.Method))
            {
                Refuse(path, value.GetType(), DynamicCode);
                continue;
            }

            Push(single.Method, path);
            if (single.Target is { } target)
            {
                VisitLink(target, ClosureUse.Of(single.Method, target), path);
            }
        }
    }

    private void VisitLink(object? link, ClosureUse use, MemberPath? path)
    {
        if (link is null || !use.IsPartial(link))
        {
            Push(link, path);
            return;
        }

        Push(link.GetType(), path);
        foreach (FieldInfo field in ((ObjectShape)TypeShape.Of(link.GetType())).Fields.Where(use.Reads))
        {
            if (ClosureUse.IsLink(field))
            {
                VisitLink(field.GetValue(link), use, field.SourceName() == "this" ? new MemberPath(path, "this") : path);
            }
            else
            {
                PushField(field.FieldType, field.GetValue, link, new MemberPath(path, field.SourceName()));
            }
        }
    }

    private void Refuse(MemberPath? path, Type type, string reason) => Refusal ??= MemberPath.Describe(_root, path, type, reason);

    /// <summary>A type that was met, and what must be looked into in its values.</summary>
    private sealed record Met(TypeSurvey Survey, bool IsClosed, Part[] OpenParts, bool HasOpenItems);
}
