Option Compare Text

Friend Module TextComparison
    Public Function IgnoringCase(numbers As IQueryable(Of Integer)) As IEnumerable
        Return From n In numbers Let s = If(n Mod 2 = 0, "abc", "ABC") & (n Mod 3) Where s = "Abc1" OrElse s > "aBc1" Select s
    End Function
End Module
