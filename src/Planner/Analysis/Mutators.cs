using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>The methods of .NET that are known to change an object which they are given.</summary>
internal static class Mutators
{
    /// <summary>Makes in the frame the change that the call makes, if any.</summary>
    public static void Apply(Frame frame, MethodBase method, Flow[] arguments)
    {
        ParameterInfo[] parameters = method.GetParameters();
        int buffer = Array.FindLastIndex(parameters, parameter => IsFilled(method, parameter));
        if (buffer >= 0 && arguments.Length >= parameters.Length)
        {
            Flow filled = Frame.AddressOf(arguments[^(parameters.Length - buffer)], null);
            frame.Store(filled, new Change(Place.Element, frame.All(arguments), ChangeKind.Store, method, frame.Method));
        }

        if (arguments.Length > 0 && ChangeOfFirst(frame, method, arguments) is { } change)
        {
            bool isByReference = method.IsStatic && parameters[0].ParameterType.IsByRef;
            Flow owner = method.DeclaringType!.IsValueType ? frame.LoadAt(arguments[0], null) : arguments[0];
            frame.Store(isByReference ? owner : Frame.AddressOf(owner, null), change);
        }
    }

    public static bool IsCollection(Type type) => type.Namespace?.StartsWith("System.Collections", StringComparison.Ordinal) == true;

    /// <summary>Whether the argument is a buffer that the method writes to.</summary>
    private static bool IsFilled(MethodBase method, ParameterInfo parameter) =>
        parameter.Name is "destination" or "destinationArray" or "utf8Destination" or "dst"
            ? parameter.ParameterType is { Name: "Span`1" or "Array" } or { IsArray: true }
            : (method.Name == "CopyTo" && parameter.Name == "array") || (method.Name is "Sort" or "Reverse" && parameter.Name == "span");

    private static Change? ChangeOfFirst(Frame frame, MethodBase method, Flow[] arguments)
    {
        (Type owner, string name) = (method.DeclaringType!, method.Name);
        bool isCollection = IsCollection(owner) && !owner.Name.Contains("Immutable", StringComparison.Ordinal);
        if (isCollection && name == "GetOrAdd")
        {
            return Memo(frame, method, arguments);
        }

        bool usesOldValue = owner.Name switch
        {
            "Random" => !method.IsStatic && name is not (".ctor" or "ToString"),
            "Interlocked" => name is "Increment" or "Decrement" or "Add" or "And" or "Or",
            "CollectionsMarshal" => name == "GetValueRefOrAddDefault",
            "IEnumerator" => name == "MoveNext" && Array.Exists(arguments[0].Is, HoldsEnumerator),
            _ => isCollection && StartsWithAny(name, "Dequeue", "Pop", "Take", "AddOrUpdate", "Update"),
        };
        if (!usesOldValue && !(isCollection ? ChangesCollection(name) : ChangesOther(method, arguments[0].Type)))
        {
            return null;
        }

        bool isDictionary = isCollection && (owner.Name.Contains("Dictionary", StringComparison.Ordinal) || method.IsStatic);
        ChangeKind kind =
            owner == typeof(Random) ? ChangeKind.Draw
            : name == "ComputeHash" ? ChangeKind.Use
            : isDictionary && arguments.Length == 3 && name is "set_Item" or "Add" or "TryAdd" ? ChangeKind.Entry
            : ChangeKind.Store;

        // Moving a node of a linked list brings nothing new into it.
        Flow value =
            usesOldValue ? frame.All(arguments).With(new Flow([], Array.FindAll(arguments[0].Is, place => !place.IsLocal)))
            : method.GetParameters() is [{ ParameterType.Name: "LinkedListNode`1" }] ? Flow.None
            : frame.All(arguments.AsSpan(1));
        return new Change(Place.Element, value, kind, method, frame.Method)
        {
            IsThreadSafe = owner.Namespace == "System.Collections.Concurrent",
        };
    }

    /// <summary>The function may look up other entries. If it only asks for their number, it hands out ids and is no cache.</summary>
    private static Change Memo(Frame frame, MethodBase method, Flow[] arguments)
    {
        Flow value = frame.All(arguments.AsSpan(2));
        bool looksUp = Array.Exists(value.From, place => place.IsItem && arguments[0].Is.Contains(place.Parent));
        bool isMemo = looksUp || !value.From.Intersect(arguments[0].Is).Any();
        return new Change(Place.Element, value, ChangeKind.Entry, method, frame.Method) { IsThreadSafe = true, IsMemo = isMemo };
    }

    // The enumerator that a foreach gets stands for its collection, which MoveNext does not change.
    private static bool HoldsEnumerator(Place place) =>
        !place.IsItem
        && ((place.Field ?? place.Root as FieldInfo)?.FieldType ?? (place.Root as CapturedValue)?.Type)
            is { Name: "IEnumerator`1" or "IEnumerator" };

    private static bool ChangesCollection(string name) =>
        StartsWithAny(name, "Add", "Insert", "Remove", "Clear", "Push", "Enqueue", "Sort", "Reverse", "Set", "set_Item")
        || name.EndsWith("With", StringComparison.Ordinal);

    private static bool ChangesOther(MethodBase method, Type? receiver) =>
        method.DeclaringType switch
        {
            { Name: "Interlocked" } => method.Name is "Exchange" or "CompareExchange",
            { Name: "Volatile" } => method.Name == "Write",
            { Name: "Array" } => method.Name is "Sort" or "Reverse" or "Fill" or "Clear" or "Resize" or "SetValue",
            { Name: "Span`1" } => method.Name is "Fill" or "Clear",
            { Name: "ChannelWriter`1" } => method.Name is "TryWrite" or "WriteAsync",
            { Namespace: "System.IO" } => receiver?.Name is "StringWriter" or "MemoryStream" && StartsWithAny(method.Name, "Write"),
            { Name: "HashAlgorithm" } => method.Name == "ComputeHash",
            { Name: "StringBuilder" } or { Namespace: "System.Xml.Linq" or "System.Text.Json.Nodes" or "System.Data" } => !method.IsStatic
                && StartsWithAny(method.Name, "Add", "Append", "Insert", "Remove", "Replace", "Clear", "Set", "set_"),
            _ => false,
        };

    private static bool StartsWithAny(string name, params ReadOnlySpan<string> verbs)
    {
        ReadOnlySpan<char> plain = name.AsSpan(name.StartsWith("Try", StringComparison.Ordinal) ? 3 : 0);
        foreach (string verb in verbs)
        {
            if (plain.StartsWith(verb))
            {
                return true;
            }
        }

        return false;
    }
}
